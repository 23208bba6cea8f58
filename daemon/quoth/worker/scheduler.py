"""Gives the engine the most urgent job. There is no queue, so no job can go stale in one."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import anyio

from quoth.dictation.take import Job, Take, Urgency
from quoth.errors import QuothError
from quoth.privacy import log
from quoth.worker.supervisor import Supervisor


@dataclass(frozen=True)
class Offer:
    take: Take
    job: Job
    from_microphone: bool

    @property
    def priority(self) -> tuple[bool, Urgency]:
        """The least goes first, and interrupts any greater. The desktop's partials rank with others' finals."""
        if self.from_microphone and self.job.urgency is Urgency.PARTIAL:
            return True, Urgency.FINAL
        return not self.from_microphone, self.job.urgency


class Scheduler:
    def __init__(self, engine: Supervisor, on_result: Callable[[], None]) -> None:
        self._engine = engine
        self._on_result = on_result
        self._offers: list[Offer] = []
        self._takes_open = False
        self._served: dict[int, float] = {}
        self._running: Offer | None = None
        self._abandon = anyio.Event()
        self._changed = anyio.Event()

    def offer(self, offers: list[Offer], takes_open: bool) -> None:
        """Replace all that is waiting, and interrupt the engine if it now has better things to do."""
        self._offers, self._takes_open = offers, takes_open
        self._changed.set()
        if running := self._running:
            # A job that its take no longer asks for is worth no more than a partial.
            outdated = replace(running, job=replace(running.job, urgency=Urgency.PARTIAL))
            worth = next((offer for offer in offers if offer.job == running.job), outdated).priority
            if not running.take.cares_about(running.job) or any(offer.priority < worth for offer in offers):
                self._abandon.set()

    async def run(self) -> None:
        await self._engine.wait_until_ready()
        while True:
            self._changed = anyio.Event()
            if self._offers:
                await self._do(min(self._offers, key=self._rank))
                self._on_result()
                continue
            if self._served and not self._takes_open:
                self._served.clear()
                await self._engine.forget()
            await self._changed.wait()

    def _rank(self, offer: Offer) -> tuple[tuple[bool, Urgency], float]:
        """Equals take turns, and the desktop has every second turn."""
        served = self._served.get(offer.job.take, 0.0)
        was_last = served == max(self._served.values(), default=math.inf)
        return offer.priority, -1.0 if offer.from_microphone and not was_last else served

    async def _do(self, offer: Offer) -> None:
        job, request = offer.job, offer.take.request(offer.job)
        self._running, self._abandon = offer, anyio.Event()
        began = time.monotonic()
        result = await self._engine.transcribe(request, self._abandon)
        self._running = None
        self._served = {o.job.take: self._served.get(o.job.take, 0.0) for o in self._offers} | {job.take: began}
        log.info(
            "take %d segment %d: %s over %.2f s %s %.0f ms",
            *(job.take, job.segment, job.urgency.name.lower(), request.seconds),
            *("took" if result else "was cancelled after", (time.monotonic() - began) * 1000),
        )
        if isinstance(result, QuothError):
            offer.take.fail(job, result)
        elif result:
            offer.take.resolve(job, result)
