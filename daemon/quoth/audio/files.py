"""Decodes audio and video files, a piece at a time."""

import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import av
import numpy as np

from quoth.errors import QuothError
from quoth.recognition import SAMPLE_RATE, Floats

# PyAV 18, the last for Python 3.11, refuses a file whose tags are not UTF-8. Later ones lack the option and the fault.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}


class AudioFile:
    """The first audio track of an open file, as mono at the engine's rate. It closes the file."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self.name, self._file = name, file
        try:
            self._container = _open(self._file)
        except (av.FFmpegError, OSError):
            self._file.close()
            raise QuothError("bad_audio", f"{self.name} is empty, damaged or not an audio file.") from None
        if not self._container.streams.audio:
            self.close()
            raise QuothError("bad_audio", f"{self.name} has no audio track.")
        duration = self._container.duration
        self.seconds = duration / av.time_base if duration else None
        # Packets that could not be decoded, and were skipped so that the rest is not lost.
        self._damaged_packets = 0

    def close(self) -> None:
        self._container.close()
        self._file.close()

    def check_whole(self) -> None:
        if self._damaged_packets:
            raise QuothError("bad_audio", f"{self.name} is damaged in places, so words may be missing from its text.")

    def __iter__(self) -> Iterator[Floats]:
        resampler, form = av.AudioResampler(), None
        for frame in self._frames():
            # Joined recordings change rate or channels in mid-file, which one resampler cannot follow.
            if form != (form := (frame.format.name, frame.layout.name, frame.sample_rate)):
                yield from map(_mono, resampler.resample(None))
                resampler = av.AudioResampler("fltp", rate=SAMPLE_RATE, frame_size=SAMPLE_RATE)
            yield from map(_mono, resampler.resample(frame))
        yield from map(_mono, resampler.resample(None))

    def _frames(self) -> Iterator[av.AudioFrame]:
        try:
            for packet in self._container.demux(self._container.streams.audio[0]):
                try:
                    yield from packet.decode()
                except av.FFmpegError:
                    self._damaged_packets += 1
        except av.FFmpegError:
            self._damaged_packets += 1


def open_audio(path: Path) -> AudioFile:
    """`-` is standard input."""
    if str(path) == "-":
        return AudioFile(os.fdopen(os.dup(0), "rb"), "standard input")
    return AudioFile(path.open("rb"), str(path))


def _open(file: IO[bytes]) -> av.container.InputContainer:
    # A playlist can name other files and URLs; none of them is opened.
    options = {"protocol_whitelist": "none"}
    source: Any = file
    if isinstance(file, io.BufferedReader) and file.seekable():
        source, options = "fd:", {"protocol_whitelist": "fd", "fd": str(file.fileno())}
    elif isinstance(file, io.BufferedReader) and file.peek(8)[4:8] == b"ftyp":
        source = io.BytesIO(file.read())  # MP4 keeps its index at the end, which a pipe cannot come back from
    container: av.container.InputContainer = av.open(source, "r", options=options, **_ANY_TAGS)
    return container


def _mono(frame: av.AudioFrame) -> Floats:
    mono: Floats = np.nan_to_num(frame.to_ndarray(), posinf=0, neginf=0).mean(axis=0, dtype=np.float32)
    return mono
