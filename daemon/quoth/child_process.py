"""The daemon's end of a process of its own."""

import os
import pickle
import sys
from contextlib import suppress
from typing import Any, Self

import anyio
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream

from quoth.pipes import HEADER, pack


class ChildDied(Exception):
    pass


class ChildProcess:
    def __init__(self, process: Process) -> None:
        assert process.stdin and process.stdout
        self._process = process
        self._requests = process.stdin
        self._replies = BufferedByteReceiveStream(process.stdout)
        self._size: int | None = None  # of the message that is being read

    @classmethod
    async def start(cls, module: str, stderr: int | None = None) -> Self:
        command = [sys.executable, "-P", "-m", module]
        # Large blocks then go back to the system when freed, instead of leaving holes in the heap.
        environment = os.environ | {"MALLOC_MMAP_THRESHOLD_": str(2**21), "MALLOC_TRIM_THRESHOLD_": str(2**26)}
        # In a session of its own, so that Ctrl-C reaches only the daemon, which still needs it.
        return cls(await anyio.open_process(command, stderr=stderr, env=environment, start_new_session=True))

    @property
    def alive(self) -> bool:
        return self._process.returncode is None

    async def send(self, message: object) -> None:
        # A dead child is noticed by whoever waits for its answer.
        with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError, OSError):
            await self._requests.send(pack(message))

    async def receive(self) -> Any:
        """It can be cancelled without losing its place."""
        try:
            if self._size is None:
                (self._size,) = HEADER.unpack(await self._replies.receive_exactly(HEADER.size))
            body, self._size = await self._replies.receive_exactly(self._size), None
            return pickle.loads(body)
        except anyio.IncompleteRead:
            raise ChildDied from None

    async def close(self) -> None:
        with suppress(ProcessLookupError):
            self._process.kill()
        with anyio.CancelScope(shield=True):
            await self._process.aclose()
