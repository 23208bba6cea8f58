"""Keeps a worker running, and hides its deaths from the takes."""

from collections.abc import Callable

import anyio

from quoth.child_process import ChildDied, ChildProcess
from quoth.engines.choice import EngineOrder
from quoth.errors import QuothError
from quoth.privacy import log
from quoth.recognition import EngineInfo, Request, Transcript
from quoth.worker.messages import Signal
from quoth.worker.start import start_worker

ATTEMPTS = 3
# A working engine is heard from every second.
HUNG_SECONDS = 8.0


class Supervisor:
    def __init__(self, process: ChildProcess, order: EngineOrder) -> None:
        """Takes over a started process, which has been loading while the daemon did."""
        self.info: EngineInfo | None = None
        self.ready = False
        self.on_change: Callable[[], None] = lambda: None
        self._process = process
        self._order = order

    async def wait_until_ready(self) -> None:
        """Raises if the model cannot be loaded, which ends the daemon."""
        while not self.ready:
            try:
                message = await self._process.receive()
            except ChildDied:
                raise QuothError(
                    "engine_failed",
                    "The engine died while loading the model; free some memory or choose a smaller one.",
                ) from None
            if isinstance(message, QuothError):
                raise message
            if message is Signal.PREPARED:
                await self._restart()
            else:
                self.info, self.ready = message, True
                self.on_change()

    async def transcribe(self, request: Request, abandon: anyio.Event) -> Transcript | QuothError | None:
        """The engine's answer, or None if it gave up because `abandon` was set."""

        async def cancel_on_demand() -> None:
            await abandon.wait()
            await self._process.send(Signal.CANCEL)

        for _ in range(ATTEMPTS):
            reply: Transcript | QuothError | Signal | ChildDied
            async with anyio.create_task_group() as tasks:
                try:
                    with anyio.fail_after(HUNG_SECONDS):  # a worker that does not read fills the pipe
                        await self._process.send(request)
                    tasks.start_soon(cancel_on_demand)
                    reply = await self._reply()
                except (ChildDied, TimeoutError):
                    reply = ChildDied()
                tasks.cancel_scope.cancel()
            if not isinstance(reply, ChildDied):
                return None if isinstance(reply, Signal) else reply
            log.warning("The engine died or hung, and is being restarted.")
            await self._restart()
            await self.wait_until_ready()
        return QuothError("engine_failed", "The engine died each time it tried this speech, which is left out.")

    async def forget(self) -> None:
        await self._process.send(Signal.FORGET)

    async def close(self) -> None:
        await self._process.close()

    async def _reply(self) -> Transcript | QuothError | Signal:
        while True:
            with anyio.fail_after(HUNG_SECONDS):
                message: Transcript | QuothError | Signal | EngineInfo = await self._process.receive()
            if isinstance(message, EngineInfo):
                log.warning("%s The CPU takes over.", message.engine_reason)
                self.info = message
            elif message is not Signal.ALIVE:
                return message

    async def _restart(self) -> None:
        self.ready = False
        self.on_change()
        await self._process.close()
        self._process = await start_worker(self._order)
