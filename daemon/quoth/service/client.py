"""One connection: its rolling context, its takes and the events that wait for it."""

import time
from collections import deque
from dataclasses import dataclass, field

import anyio

from quoth.dictation.context import Context
from quoth.dictation.events import Event, Level, Partial
from quoth.limits import MAX_UNREAD_EVENTS
from quoth.service.feeds import Feed


class Mailbox:
    """Events on their way out. A slow reader misses partials and levels, and never anything else."""

    def __init__(self) -> None:
        self._events: deque[Event] = deque()
        self._arrived = anyio.Event()
        # A transport serves its client inside this, and so drops one that has long stopped reading.
        self.until_full = anyio.CancelScope()

    def __bool__(self) -> bool:
        return bool(self._events)

    def put(self, event: Event) -> None:
        if isinstance(event, Partial | Level):
            self._events = deque(old for old in self._events if (type(old), old.take) != (type(event), event.take))
        self._events.append(event)
        self._arrived.set()
        if len(self._events) > MAX_UNREAD_EVENTS:
            self.until_full.cancel()

    async def get(self) -> Event:
        while not self._events:
            self._arrived = anyio.Event()
            await self._arrived.wait()
        return self._events.popleft()


@dataclass(eq=False, repr=False)
class Client:
    # Whether it may open or watch the microphone.
    trusted: bool
    # Whether it counts towards the limit on clients.
    limited: bool
    mailbox: Mailbox = field(default_factory=Mailbox)
    context: Context = field(default_factory=Context)
    feeds: deque[Feed] = field(default_factory=deque)  # unfinished takes, oldest first
    watching: bool = False
    connected: bool = True
    active_at: float = field(default_factory=time.monotonic)
