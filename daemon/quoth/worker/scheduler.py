"""Gives the engine the most urgent job. There is no queue, so no job can go stale in one."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import anyio

from quoth.dictation.take import Job, Take, Urgency
from quoth.errors import QuothError
from quoth.privacy import log
from quoth.recognition import SAMPLE_RATE
from quoth.worker.supervisor import Supervisor


@dataclass(frozen=True)
class Offer:
    take: Take
    job: Job
    from_microphone: bool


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
            worth = next((offer.job.urgency for offer in offers if offer.job == running.job), Urgency.PARTIAL)
            if not running.take.cares_about(running.job) or any(offer.job.urgency < worth for offer in offers):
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

    def _rank(self, offer: Offer) -> tuple[Urgency, bool, float]:
        return offer.job.urgency, not offer.from_microphone, self._served.get(offer.job.take, 0.0)

    async def _do(self, offer: Offer) -> None:
        job, request = offer.job, offer.take.request(offer.job)
        self._running, self._abandon = offer, anyio.Event()
        began = time.monotonic()
        result = await self._engine.transcribe(request, self._abandon)
        self._running = None
        self._served = {o.job.take: self._served.get(o.job.take, 0.0) for o in self._offers} | {job.take: began}
        log.info(
            "take %d segment %d: %s over %.2f s %s %.0f ms",
            *(job.take, job.segment, job.urgency.name.lower(), len(request.audio) / SAMPLE_RATE),
            *("took" if result else "was cancelled after", (time.monotonic() - began) * 1000),
        )
        if isinstance(result, QuothError):
            offer.take.fail(job, result)
        elif result:
            offer.take.resolve(job, result)
