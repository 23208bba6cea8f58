"""The one service behind every transport."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

import anyio
from anyio.abc import TaskGroup

from quoth.audio.microphone import Microphone
from quoth.dictation.context import Context
from quoth.dictation.events import Done, Event, Final
from quoth.dictation.options import Mode, TakeOptions
from quoth.dictation.take import Recording, Take
from quoth.errors import QuothError
from quoth.limits import MAX_CLIENTS, MAX_UNFINISHED_TAKES, MAX_WAITING_SEGMENTS
from quoth.live_settings import LiveSettings
from quoth.privacy import transcript_log
from quoth.recognition import EngineInfo
from quoth.service.client import Client
from quoth.service.feeds import ClientFeed, Feed, FileFeed, MicrophoneFeed, check_duration
from quoth.worker.scheduler import Offer, Scheduler
from quoth.worker.supervisor import Supervisor

if TYPE_CHECKING:
    from quoth.audio.files import AudioFile

State = Literal["loading", "idle", "listening", "decoding"]

# How long a client's context and the last take's text stay in memory.
MEMORY_SECONDS = 300.0


class Service:
    def __init__(self, settings: LiveSettings, engine: Supervisor, device: Microphone, tasks: TaskGroup) -> None:
        self.last_text = ""
        self._settings = settings
        self._reported_problem = ""
        self._engine = engine
        self._device = device
        self._tasks = tasks
        self._clients: list[Client] = []
        self._microphone: MicrophoneFeed | None = None
        self._takes_started = 0
        self._last_text_at = 0.0
        self._closing = False
        self._changed = anyio.Event()
        self._scheduler = Scheduler(engine, self._update)
        engine.on_change = self._update
        tasks.start_soon(self._scheduler.run)
        tasks.start_soon(self._keep_house)

    @property
    def state(self) -> State:
        if self._microphone and not self._microphone.closed.is_set():
            return "listening"
        if not self._engine.ready:
            return "loading"
        return "decoding" if any(client.feeds for client in self._clients) else "idle"

    def status(self) -> dict[str, str]:
        info = self._engine.info
        return {
            "status": "ready" if self._engine.ready else "loading",
            "model": info.model if info else self._settings.at_start.model,
            "engine": info.engine if info else self._settings.at_start.engine.replace("auto", "cpu"),
            "state": self.state,
            "reason": info.reason if info else "",
            "engine_reason": info.engine_reason if info else "",
            "problem": self._settings.problem,
        }

    async def until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            await self._changed.wait()

    async def engine_info(self) -> EngineInfo:
        """Once the engine has loaded."""
        while not self._engine.info:
            await self._changed.wait()
        return self._engine.info

    def check_options(self, options: TakeOptions) -> None:
        if self._engine.info:
            self._engine.info.check_languages(self._settings.defaults.languages_for(options))

    def connect(self, trusted: bool, limited: bool) -> Client:
        if limited and sum(client.limited for client in self._clients) >= MAX_CLIENTS:
            raise QuothError("busy", f"Quoth already has {MAX_CLIENTS} clients; try again later.")
        self._clients.append(client := Client(trusted, limited))
        return client

    def disconnect(self, client: Client) -> None:
        """What it said into the microphone is still decoded, for watchers and for `last_text`."""
        client.connected = False
        for feed in list(client.feeds):
            if isinstance(feed, MicrophoneFeed):
                feed.close_now()
            else:
                feed.cancel()
        self._update()

    def watch(self, client: Client) -> None:
        _require_trust(client)
        client.watching = True

    def start_stream(self, client: Client, options: TakeOptions, sample_rate: int) -> ClientFeed:
        feed = ClientFeed(self._new_take(client, options), self._update, self._settings.current.vad, sample_rate)
        client.feeds.append(feed)
        self._update()
        return feed

    def start_file(self, client: Client, options: TakeOptions, recording: Recording, file: "AudioFile") -> FileFeed:
        check_duration(file.seconds or 0)
        feed = FileFeed(self._new_take(client, options, recording), self._update)
        client.feeds.append(feed)
        self._tasks.start_soon(feed.run, file, self._settings.current.vad, lambda: self._room_for(client))
        self._update()
        return feed

    def start_microphone(self, client: Client, options: TakeOptions) -> MicrophoneFeed:
        _require_trust(client)
        previous = self._microphone
        if previous and not previous.released:
            raise QuothError("busy", f"Take {previous.take.number} holds the microphone; stop it first.")
        feed = self._microphone = MicrophoneFeed(self._new_take(client, options), self._update)
        if previous:
            previous.close_now()
        client.feeds.append(feed)
        settings = self._settings
        # Whoever dictates on the desktop sees no log, and is told once.
        if settings.problem not in ("", self._reported_problem):
            feed.take.report(QuothError("bad_setting", settings.problem))
        self._reported_problem = settings.problem
        self._tasks.start_soon(feed.run, self._device.open(settings.current.microphone), settings.current.vad)
        self._update()
        return feed

    async def push(self, client: Client, feed: ClientFeed, pcm: bytes) -> None:
        """Returns once the engine is close enough behind, which is the client's back-pressure."""
        step = feed.sample_rate // 2  # a quarter of a second, so that no other client waits for the VAD
        for start in range(0, len(pcm), step):
            await self._room_for(client)
            feed.push(pcm[start : start + step])
            await anyio.lowlevel.checkpoint()

    def microphone_take(self, number: int) -> Feed | None:
        """None if that take has finished, which a stop may well race with."""
        if not 0 < number <= self._takes_started:
            raise QuothError("no_take", f"There is no take {number}.")
        feeds = (feed for client in self._clients for feed in client.feeds if isinstance(feed, MicrophoneFeed))
        return next((feed for feed in feeds if feed.take.number == number), None)

    def set_mode(self, feed: Feed, mode: Mode) -> None:
        feed.take.segmenter.continuous = mode == "continuous"

    async def finish(self) -> None:
        """Stop every take, and wait until its text has been handed to its client."""
        self._closing = True
        for client in list(self._clients):
            for feed in list(client.feeds):
                feed.stop()
        await self.until(lambda: not any(client.feeds for client in self._clients))
        while any(client.mailbox for client in self._clients):  # noqa: ASYNC110 (only at exit)
            await anyio.sleep(0.01)

    async def _room_for(self, client: Client) -> None:
        await self.until(lambda: sum(len(feed.take.segmenter.closed) for feed in client.feeds) < MAX_WAITING_SEGMENTS)

    def _new_take(self, client: Client, options: TakeOptions, recording: Recording | None = None) -> Take:
        if self._closing:
            raise QuothError("closing", "Quoth is shutting down.")
        if len(client.feeds) >= MAX_UNFINISHED_TAKES:
            raise QuothError("busy", f"This client has {MAX_UNFINISHED_TAKES} unfinished takes; wait for their text.")
        self._settings.refresh()
        self.check_options(options)
        self._takes_started += 1
        return Take(self._takes_started, options, self._settings.defaults, client.context, recording)

    def _update(self) -> None:
        """Move every take on, after anything has happened."""
        offers = []
        for client in self._clients:
            head_found = False
            for feed in list(client.feeds):
                if not head_found and (job := feed.take.advance()):
                    offers.append(Offer(feed.take, job, isinstance(feed, MicrophoneFeed)))
                for event in feed.take.pop_events():
                    self._deliver(client, feed, event)
                if feed.take.done:
                    client.feeds.remove(feed)
                    client.active_at = time.monotonic()
                else:
                    head_found = True
        self._clients = [client for client in self._clients if client.connected or client.feeds]
        self._scheduler.offer(offers, any(client.feeds for client in self._clients))
        self._changed.set()
        self._changed = anyio.Event()

    def _deliver(self, owner: Client, feed: Feed, event: Event) -> None:
        from_microphone = isinstance(feed, MicrophoneFeed)
        for client in self._clients:
            if client.connected and (client is owner or (client.watching and from_microphone)):
                client.mailbox.put(event)
        if isinstance(event, Final):
            transcript_log.info("take %d: %s", event.take, event.text.strip())
        # A stray tap must not wipe the text that someone is about to recover.
        elif isinstance(event, Done) and from_microphone and event.text:
            self.last_text, self._last_text_at = event.text, time.monotonic()

    async def _keep_house(self) -> None:
        while True:
            await anyio.sleep(10)
            self._settings.refresh()
            expired = time.monotonic() - MEMORY_SECONDS
            if self._last_text_at < expired:
                self.last_text = ""
            for client in self._clients:
                if not client.feeds and client.active_at < expired:
                    client.context = Context()
            if self._microphone and self._microphone.take.done and self._microphone.closed.is_set():
                self._microphone = None


def _require_trust(client: Client) -> None:
    if not client.trusted:
        raise QuothError("forbidden", "This token can only transcribe; the microphone needs the main token.")
