"""Microphone capture: the daemon's end of the recorder process."""

import subprocess
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

import anyio
import numpy as np

from quoth.child_process import ChildDied, ChildProcess
from quoth.errors import QuothError
from quoth.recognition import Floats

# Bluetooth headsets take a second or two to wake.
STALL_SECONDS = 3.0
OPEN_SECONDS = 15.0
CLOSE_SECONDS = 1.0


@dataclass(frozen=True)
class Capture:
    sample_rate: int
    _channels: int
    _recorder: ChildProcess

    async def read(self) -> Floats:
        with suppress(ChildDied), anyio.move_on_after(STALL_SECONDS):
            if isinstance(block := await self._recorder.receive(), QuothError):
                raise block
            mono: Floats = np.frombuffer(block, np.float32).reshape(-1, self._channels).mean(axis=1)
            return mono
        raise QuothError("microphone_lost", "The microphone sends no audio; check that it is connected.")


class Microphone:
    """The recorder stays between takes, with the device closed, so that the next starts at once."""

    def __init__(self) -> None:
        self._recorder: ChildProcess | None = None
        self._in_use = anyio.Lock()

    async def find(self, name: str | None) -> None:
        """Raises if there is no such device."""
        async with self._in_use:
            await self._ask("find", name)

    @asynccontextmanager
    async def open(self, name: str | None) -> AsyncIterator[Capture]:
        async with self._in_use:
            recorder, (sample_rate, channels) = await self._ask("open", name)
            try:
                yield Capture(sample_rate, channels, recorder)
            finally:
                with suppress(ChildDied), anyio.move_on_after(CLOSE_SECONDS, shield=True):
                    self._recorder = None
                    await recorder.send(("close", None))
                    while await recorder.receive() is not None:
                        pass
                    self._recorder = recorder
                if not self._recorder:
                    await recorder.close()

    async def close(self) -> None:
        if recorder := self._recorder:
            self._recorder = None
            await recorder.close()

    async def _ask(self, command: str, name: str | None) -> tuple[ChildProcess, Any]:
        if not (self._recorder and self._recorder.alive):
            await self.close()
            self._recorder = await ChildProcess.start("quoth.audio.recorder", stderr=subprocess.DEVNULL)
        answer = QuothError("no_microphone", "The sound system does not answer; check that PipeWire is running.")
        with suppress(ChildDied), anyio.move_on_after(OPEN_SECONDS):
            await self._recorder.send((command, name))
            answer = await self._recorder.receive()
        if isinstance(answer, QuothError):
            await self.close()
            raise answer
        return self._recorder, answer
