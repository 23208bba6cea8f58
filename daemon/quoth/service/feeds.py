"""Carries audio into a take, from a client or from the microphone."""

import math
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from itertools import islice
from typing import TYPE_CHECKING

import anyio
import numpy as np

from quoth.audio.microphone import Capture
from quoth.audio.vad import SpeechDetector, VadName
from quoth.dictation.events import Level, Listening
from quoth.dictation.take import Take
from quoth.errors import QuothError, explain
from quoth.limits import MAX_UPLOAD_HOURS
from quoth.recognition import FRAME, SAMPLE_RATE, Floats

if TYPE_CHECKING:
    from quoth.audio.files import AudioFile

# People let go of the key during their last word.
RUN_ON_SECONDS = 0.3
# For audio that is recorded but still on its way. It is less than the time between two blocks.
DRAIN_SECONDS = 0.005
SILENCE_LIMIT_SECONDS = 90.0
MAX_BEHIND_SECONDS = 120.0
LEVEL_SECONDS = 0.06
LEVEL_RANGE_DB = 60


class Feed:
    def __init__(self, take: Take, on_change: Callable[[], None]) -> None:
        self.take = take
        self._on_change = on_change
        self._detector: SpeechDetector | None = None

    def stop(self) -> None:
        if not self.take.stopped:
            self._hear(np.zeros(0, np.float32), last=True)
            self.take.stop()
            self._on_change()

    def cancel(self) -> None:
        self.take.cancel()
        self._on_change()

    def _hear(self, samples: Floats, last: bool = False) -> None:
        if self._detector and not self.take.stopped:
            for frame, speech in self._detector.frames(samples, last):
                self.take.segmenter.push(frame, speech)


class ClientFeed(Feed):
    def __init__(self, take: Take, on_change: Callable[[], None], vad: VadName, sample_rate: int) -> None:
        super().__init__(take, on_change)
        self.sample_rate = sample_rate
        self._detector = SpeechDetector(vad, sample_rate)
        self._flowing = False
        self._odd_byte = b""

    def take_over(self, earlier: "ClientFeed") -> None:
        """Go on with its audio, as if there were no break."""
        self._detector, earlier._detector = earlier._detector, None
        self._odd_byte = earlier._odd_byte

    def push(self, pcm: bytes) -> None:
        """Take in 16-bit little-endian samples, which may be split anywhere."""
        if not self._flowing:
            self._flowing = True
            self.take.emit(Listening(self.take.number))
        pcm = self._odd_byte + pcm
        whole = len(pcm) // 2
        self._odd_byte = pcm[2 * whole :]
        self._hear(np.divide(np.frombuffer(pcm, "<i2", whole), 32768, dtype=np.float32))
        self._on_change()


class FileFeed(Feed):
    def __init__(self, take: Take, on_change: Callable[[], None]) -> None:
        super().__init__(take, on_change)
        self._closed = anyio.Event()

    @property
    def seconds(self) -> float:
        return self.take.segmenter.position / SAMPLE_RATE

    def stop(self) -> None:
        """Half a file's text must not pass for the whole."""
        self.take.report(QuothError("closing", "Quoth is shutting down."))
        self.cancel()

    async def close(self) -> None:
        """Returns once the file is no longer read."""
        self.cancel()
        with anyio.CancelScope(shield=True):
            await self._closed.wait()

    async def run(self, file: "AudioFile", vad: VadName, room: Callable[[], Awaitable[None]]) -> None:
        """Decoding and the VAD run on a thread, a second of audio at a time."""
        frames = SpeechDetector(vad, SAMPLE_RATE).all_frames(file)
        try:
            while batch := await anyio.to_thread.run_sync(lambda: list(islice(frames, SAMPLE_RATE // FRAME))):
                await room()
                check_duration(self.seconds)
                if self.take.stopped:
                    break
                for frame in batch:
                    self.take.segmenter.push(*frame)
                self._on_change()
            file.check_whole()
            self.take.stop()
        except Exception as error:
            self.take.report(explain(error))
            self.take.cancel()
        self._closed.set()
        self._on_change()


def check_duration(seconds: float) -> None:
    if seconds > 3600 * MAX_UPLOAD_HOURS:
        raise QuothError("too_large", f"The file is over {MAX_UPLOAD_HOURS} hours long; use `quoth transcribe`.")


class MicrophoneFeed(Feed):
    def __init__(self, take: Take, on_change: Callable[[], None]) -> None:
        super().__init__(take, on_change)
        self.released = False
        self.closed = anyio.Event()
        self._capturing = anyio.CancelScope()
        self._heard_sound = False

    def stop(self) -> None:
        """Capture runs on for a moment, and only if speech does."""
        if not self.released:
            self.released = True
            self._capturing.deadline = anyio.current_time() + RUN_ON_SECONDS

    def cancel(self) -> None:
        self.close_now()
        super().cancel()

    def close_now(self) -> None:
        self.released = True
        self._capturing.cancel()

    async def run(self, microphone: AbstractAsyncContextManager[Capture], vad: VadName) -> None:
        try:
            async with microphone as capture:
                self._detector = SpeechDetector(vad, capture.sample_rate)
                with self._capturing:
                    await self._listen(capture)
                with anyio.move_on_after(DRAIN_SECONDS):
                    while self._capturing.cancelled_caught:
                        self._hear(await capture.read())
                if not self._heard_sound and self.take.segmenter.quiet_seconds > 0.5:
                    raise QuothError("muted", "The microphone is muted or sends only silence; check its level.")
                super().stop()  # decoding need not wait for the device to close
        except Exception as error:
            self.take.report(explain(error))
        self.released = True
        self.closed.set()
        super().stop()
        self._on_change()

    async def _listen(self, capture: Capture) -> None:
        take, segmenter = self.take, self.take.segmenter
        block = await capture.read()
        take.emit(Listening(take.number))
        level_due = 0.0
        while segmenter.quiet_seconds < SILENCE_LIMIT_SECONDS:
            self._heard_sound |= bool(block.any())
            self._hear(block)
            # A speaker cannot be made to wait, as a client can.
            segmenter.merge_waiting()
            if segmenter.waiting_seconds > MAX_BEHIND_SECONDS:
                raise QuothError("too_slow", "The engine is two minutes behind the speech; choose a smaller model.")
            if anyio.current_time() >= level_due:
                level_due = anyio.current_time() + LEVEL_SECONDS
                decibels = 20 * math.log10(float(block.std()) + 1e-9)
                take.emit(Level(take.number, round(min(max(1 + decibels / LEVEL_RANGE_DB, 0.0), 1.0), 3)))
            self._on_change()
            if self.released and segmenter.silent:
                return
            block = await capture.read()
