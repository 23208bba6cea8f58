"""What the decode loop needs from whatever runs Whisper's arithmetic."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple, Protocol

from quoth.recognition import Cancellation, Floats

MAX_TOKENS = 448  # the decoder's positions, prompt included


class Effort(IntEnum):
    """How much of the encoder's 30 s window is computed afresh. A network may always do more."""

    RECENT = 0  # the last seconds of the audio; earlier rows are kept from earlier passes
    AUDIO = 1  # all of the audio; the padding after it is kept from preparation
    WINDOW = 2  # everything, as in training


class Fed(NamedTuple):
    """What a pass of the decoder gives for the positions that were wanted."""

    logits: Floats  # (positions, vocabulary)
    attention: Floats  # (heads that follow the speech, positions, rows from the audio's start)


class Decoder(Protocol):
    """One token sequence, attending to whatever its window holds at the time."""

    def feed(self, tokens: Sequence[int], position: int, wanted: Sequence[int], cancellation: Cancellation) -> Fed:
        """Replace the sequence from `position` on, in one pass. `wanted` are indices into `tokens`."""


class Window(Protocol):
    """The encoded audio of one segment."""

    def encode(self, audio: Floats, effort: Effort, cancellation: Cancellation) -> None:
        """Take in the segment so far. Asking again for what is already held costs nothing."""

    def decoder(self) -> Decoder: ...


class Network(Protocol):
    def window(self, growing: bool) -> Window:
        """An empty window; `growing` says whether it will be encoded again with more audio."""

    def final_effort(self, language: str) -> Effort:
        """The least effort that is known to cost no accuracy in this language."""
