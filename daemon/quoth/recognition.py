"""The engine interface: all that dictation knows about a speech model."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from quoth.errors import QuothError

Floats = NDArray[np.float32]

SAMPLE_RATE = 16_000
FRAME = 512  # the samples that the VAD judges at a time, 32 ms
# Music and sneezes are seldom given this chance of being speech, and never for long.
CLEAR = 0.95


@dataclass(frozen=True, repr=False, eq=False)
class Request:
    """One pass over a segment's audio so far."""

    audio: Floats
    # Requests with the same key share the start of their audio, so an engine may reuse its work.
    key: tuple[int, int] | None = None
    # Whether more audio may follow under this key.
    growing: bool = True
    # A partial may trade accuracy for speed.
    final: bool = True
    # The languages to choose among; empty means any.
    languages: tuple[str, ...] = ()
    # The language to lean on when the audio leaves room for doubt.
    likely_language: str | None = None
    glossary: str = ""
    # The text that this audio continues, and its language where that is known.
    history: str = ""
    history_language: str | None = None
    # The punctuation with which the history seemed to end, where its audio was cut.
    withheld: str = ""
    # The VAD's chance of speech for each frame, if it was asked.
    speech: Floats | None = None
    timestamps: bool = False
    word_times: bool = False
    temperature: float = 0.0

    @property
    def seconds(self) -> float:
        return len(self.audio) / SAMPLE_RATE

    @property
    def clear_seconds(self) -> float:
        """How much of the audio the VAD is sure of."""
        return math.inf if self.speech is None else int((self.speech > CLEAR).sum()) * FRAME / SAMPLE_RATE

    def part(self, start: float, end: float) -> "Request":
        """The same for the audio between two times."""
        first, last = round(start * SAMPLE_RATE), round(end * SAMPLE_RATE)
        speech = None if self.speech is None else self.speech[first // FRAME : -(-last // FRAME)]
        return replace(self, audio=self.audio[first:last], speech=speech)

    @property
    def presumed_language(self) -> str:
        """The best guess without listening."""
        likely = self.likely_language or "en"
        return likely if likely in (self.languages or (likely,)) else self.languages[0]


@dataclass(frozen=True, repr=False)
class Word:
    text: str
    start: float
    end: float


@dataclass(frozen=True, repr=False)
class Confidence:
    """The model's own figures for a phrase."""

    tokens: tuple[int, ...]
    temperature: float
    log_probability: float  # mean per token
    no_speech: float


@dataclass(frozen=True, repr=False)
class Phrase:
    """Text with its place in the request's audio, in seconds."""

    text: str
    start: float
    end: float
    words: tuple[Word, ...] = ()
    confidence: Confidence | None = None

    def retimed(self, convert: Callable[[float], float]) -> "Phrase":
        words = tuple(Word(word.text, convert(word.start), convert(word.end)) for word in self.words)
        return Phrase(self.text, convert(self.start), convert(self.end), words, self.confidence)


@dataclass(frozen=True, repr=False)
class Transcript:
    """An engine's answer: no phrase if there was no speech, and at most one without timestamps."""

    phrases: tuple[Phrase, ...]
    language: str
    # False where the text must not become context for what follows.
    trusted: bool = True
    # Whether the first word would have its capital in mid-sentence too.
    opens_with_name: bool = False
    # What belongs in place of the withheld punctuation; None if the engine cannot tell.
    seam: str | None = None
    # The end of the glossary did not fit and was left out.
    glossary_cut: bool = False

    @property
    def text(self) -> str:
        return "".join(phrase.text for phrase in self.phrases).strip()


@dataclass(frozen=True)
class EngineInfo:
    engine: str
    model: str
    # Why this model is the one in use.
    reason: str
    languages: frozenset[str]
    # Why this engine is.
    engine_reason: str = ""
    has_word_times: bool = True

    def check_languages(self, languages: tuple[str, ...]) -> None:
        for language in languages:
            if language not in self.languages:
                raise QuothError(
                    "unsupported_language",
                    f"The model {self.model} does not know the language '{language}'; choose another model.",
                )


class Cancelled(Exception):
    """The request was abandoned on demand."""


class Cancellation:
    """Lets another thread abandon a running request."""

    def __init__(self) -> None:
        self.requested = False
        self.checked_at = time.monotonic()
        self._interrupts: dict[int, Callable[[], None]] = {}  # one for each working thread

    def request(self) -> None:
        self.requested = True
        for interrupt in list(self._interrupts.values()):
            interrupt()

    def on_request(self, interrupt: Callable[[], None]) -> None:
        """Set how the next piece of work is interrupted, or raise if it should not begin."""
        self._interrupts[threading.get_ident()] = interrupt
        self.check()

    def check(self) -> None:
        """Called before each piece of work, which also shows that the engine has not hung."""
        self.checked_at = time.monotonic()
        if self.requested:
            raise Cancelled


class Engine(Protocol):
    @property
    def info(self) -> EngineInfo: ...

    def transcribe(self, request: Request, cancellation: Cancellation) -> Transcript: ...

    def anticipate(self, request: Request, cancellation: Cancellation) -> None:
        """Do, on any thread, the work for a coming request that does not depend on its history."""

    def forget(self) -> None:
        """Drop all that is kept about earlier requests."""
