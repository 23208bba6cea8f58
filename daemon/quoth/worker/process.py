"""The daemon's end of the worker process."""

import os
import pickle
import sys
from contextlib import suppress
from typing import Any, Self

import anyio
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream

from quoth.engines.choice import EngineOrder
from quoth.worker.messages import HEADER, pack


class WorkerDied(Exception):
    pass


class WorkerProcess:
    def __init__(self, process: Process) -> None:
        assert process.stdin and process.stdout
        self._process = process
        self._requests = process.stdin
        self._replies = BufferedByteReceiveStream(process.stdout)

    @classmethod
    async def start(cls, order: EngineOrder) -> Self:
        # In a session of its own, so that Ctrl-C reaches only the daemon, which still needs it.
        command = [sys.executable, "-P", "-m", "quoth.worker.child"]
        # Large blocks then go back to the system when freed, instead of leaving holes in the heap.
        environment = os.environ | {"MALLOC_MMAP_THRESHOLD_": str(2**21), "MALLOC_TRIM_THRESHOLD_": str(2**26)}
        worker = cls(await anyio.open_process(command, stderr=None, env=environment, start_new_session=True))
        await worker.send(order)
        return worker

    async def send(self, message: object) -> None:
        # A dead worker is noticed by whoever waits for its answer.
        with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError, OSError):
            await self._requests.send(pack(message))

    async def receive(self) -> Any:
        try:
            (size,) = HEADER.unpack(await self._replies.receive_exactly(HEADER.size))
            return pickle.loads(await self._replies.receive_exactly(size))
        except anyio.IncompleteRead:
            raise WorkerDied from None

    async def close(self) -> None:
        with suppress(ProcessLookupError):
            self._process.kill()
        with anyio.CancelScope(shield=True):
            await self._process.aclose()
