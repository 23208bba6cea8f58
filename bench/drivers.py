"""Clients of the two transports, which note when each event arrives."""

import json
import queue
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, fields
from typing import Any

from anyio.from_thread import start_blocking_portal
from dbus_fast import DBusError, Message, MessageType, Variant
from dbus_fast.aio import MessageBus
from openai import DefaultHttpxClient, OpenAI
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from bench.daemon import Daemon
from bench.desktop import pcm
from quoth.dictation.events import EVENTS
from quoth.recognition import SAMPLE_RATE, Floats

NAME, PATH = "org.quoth.Dictation1", "/org/quoth/Dictation1"
FRAME_SECONDS = 0.04

Event = dict[str, Any]  # as on the WebSocket, with the time of arrival under "at"


@dataclass
class Dictated:
    events: list[Event] = field(default_factory=list)
    began: float = 0.0
    stopped: float = 0.0

    def of(self, kind: str) -> list[Event]:
        return [event for event in self.events if event["type"] == kind]

    @property
    def text(self) -> str:
        return str(self.events[-1]["text"])

    @property
    def wait(self) -> float:
        """From stop to done."""
        return float(self.events[-1]["at"] - self.stopped)


def openai_client(daemon: Daemon) -> OpenAI:
    direct = DefaultHttpxClient(trust_env=False)
    return OpenAI(
        base_url=f"{daemon.address}/v1", api_key=daemon.token, max_retries=0, timeout=None, http_client=direct
    )


class Driver(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self.inbox: queue.Queue[Event] = queue.Queue()

    def until(self, kind: str, seconds: float = 300) -> list[Event]:
        """All events up to and with the next of this kind."""
        events = [self.inbox.get(timeout=seconds)]
        while events[-1]["type"] != kind:
            events.append(self.inbox.get(timeout=seconds))
        return events

    def _from_microphone(self, daemon: Daemon, audio: Floats, stop: Callable[[], object]) -> Dictated:
        take = Dictated(self.until("listening", 30), time.monotonic())
        daemon.desktop.speak(audio).wait()
        take.stopped = time.monotonic()
        stop()
        take.events += self.until("done")
        return take


class Socket(Driver):
    def __init__(self, daemon: Daemon, token: str | None = None) -> None:
        super().__init__()
        self._daemon = daemon
        headers = {"Authorization": f"Bearer {token or daemon.token}"}
        self.raw = self.enter_context(
            connect(f"ws://{daemon.host}/v1/stream", additional_headers=headers, proxy=None, ping_interval=None)
        )
        threading.Thread(target=self._receive, daemon=True).start()

    def send(self, kind: str, **options: Any) -> None:
        self.raw.send(json.dumps({"type": kind, **options}))

    def stream(self, audio: Floats, paced: bool = False, sample_rate: int = SAMPLE_RATE) -> None:
        """When paced, each frame leaves at the moment a microphone would have finished it."""
        began, step = time.monotonic(), round(FRAME_SECONDS * sample_rate)
        for start in range(0, len(audio), step):
            frame = audio[start : start + step]
            if paced:
                time.sleep(max(0, began + (start + len(frame)) / sample_rate - time.monotonic()))
            self.raw.send(pcm(frame))

    def dictate(self, audio: Floats, paced: bool = False, sample_rate: int = SAMPLE_RATE, **options: Any) -> Dictated:
        self.send("start", sample_rate=sample_rate, **options)
        began = time.monotonic()
        self.stream(audio, paced, sample_rate)
        stopped = time.monotonic()
        self.send("stop")
        return Dictated(self.until("done"), began, stopped)

    def speak(self, audio: Floats, **options: Any) -> Dictated:
        self.send("start", source="microphone", **options)
        return self._from_microphone(self._daemon, audio, lambda: self.send("stop"))

    def _receive(self) -> None:
        with suppress(ConnectionClosed):
            for frame in self.raw:
                self.inbox.put(json.loads(frame) | {"at": time.monotonic()})


class Bus(Driver):
    def __init__(self, daemon: Daemon) -> None:
        super().__init__()
        self._daemon = daemon
        self._portal = self.enter_context(start_blocking_portal())
        self._bus = self._portal.call(self._connect, daemon.desktop.environment["DBUS_SESSION_BUS_ADDRESS"])
        self.callback(self._portal.call, self._bus.disconnect)

    def call(self, member: str, signature: str = "", *body: Any, to: tuple[str, str, str] = (NAME, PATH, NAME)) -> Any:
        reply = self._portal.call(self._bus.call, Message(*to, member, signature=signature, body=list(body)))
        if reply.message_type is MessageType.ERROR:
            raise DBusError(str(reply.error_name), reply.body[0])
        return reply.body[0] if reply.body else None

    def start(self, **options: str | list[str]) -> int:
        typed = {name: Variant("s" if isinstance(value, str) else "as", value) for name, value in options.items()}
        return int(self.call("Start", "a{sv}", typed))

    def speak(self, audio: Floats, **options: str | list[str]) -> Dictated:
        take = self.start(**options)
        return self._from_microphone(self._daemon, audio, lambda: self.call("Stop", "u", take))

    async def _connect(self, address: str) -> MessageBus:
        bus = await MessageBus(address).connect()
        bus.add_message_handler(self._receive)
        return bus

    def _receive(self, message: Message) -> None:
        if message.message_type is MessageType.SIGNAL and message.path == PATH:
            names = next(([f.name for f in fields(kind)] for kind in EVENTS if kind.__name__ == message.member), [])
            event = dict(zip(names, message.body, strict=True)) if names else {"body": message.body}
            self.inbox.put(event | {"type": str(message.member).lower(), "at": time.monotonic()})
