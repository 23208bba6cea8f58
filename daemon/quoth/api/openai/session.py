"""The settings of a realtime session, and its audio formats."""

from functools import cache
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from quoth.api.openai.fields import FieldError, Transcribing, read_fields
from quoth.dictation.options import Strict

_CODECS = {"audio/pcmu": "pcm_mulaw", "audio/pcma": "pcm_alaw"}


class AudioFormat(Strict):
    type: Literal["audio/pcm", "audio/pcmu", "audio/pcma"] = "audio/pcm"
    rate: int | None = Field(None, ge=8_000, le=192_000)

    @property
    def sample_rate(self) -> int:
        return self.rate or (8_000 if self.type in _CODECS else 24_000)

    def to_pcm(self, audio: bytes) -> bytes:
        return _g711(self.type)[np.frombuffer(audio, np.uint8)].tobytes() if self.type in _CODECS else audio


@cache
def _g711(kind: str) -> NDArray[Any]:
    """The sample that each byte stands for."""
    import av

    codec: Any = av.CodecContext.create(_CODECS[kind], "r")
    codec.sample_rate, codec.layout = 8_000, "mono"
    (frame,) = codec.decode(av.Packet(bytes(range(256))))
    return np.asarray(frame.to_ndarray()[0], "<i2")


class TurnDetection(Strict):
    type: Literal["server_vad"] = "server_vad"
    threshold: float = Field(0.5, ge=0, le=1)
    prefix_padding_ms: int = Field(400, ge=0, le=5_000)
    silence_duration_ms: int = Field(500, ge=0, le=60_000)
    # A transcription session has no responses.
    create_response: Literal[False] = False
    interrupt_response: Literal[False] = False
    idle_timeout_ms: None = None


class Input(Strict):
    format: AudioFormat = AudioFormat(rate=24_000)
    transcription: Transcribing = Transcribing()
    turn_detection: TurnDetection | None = TurnDetection()
    noise_reduction: None = None


class Audio(Strict):
    input: Input = Input()


class Session(Strict):
    type: Literal["transcription"] = "transcription"
    audio: Audio = Audio()
    include: tuple[()] | None = None

    def updated(self, changes: object) -> Self:
        """What `changes` leaves out stays as it is."""
        if not isinstance(changes, dict):
            raise FieldError("session", "must be an object")
        return read_fields(type(self), _merged(self.model_dump(), changes), "session.")


def _merged(old: Any, new: Any) -> Any:
    if not (isinstance(old, dict) and isinstance(new, dict)) or old.get("type") != new.get("type", old.get("type")):
        return new
    if "language" in new or "languages" in new:  # either replaces the other
        old = old | {name: None for name in ("language", "languages") if name in old}
    return old | {name: _merged(old.get(name), value) for name, value in new.items()}
