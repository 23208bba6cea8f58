"""Turns commands into the daemon's takes, and its signals into text and notices."""

import math
from contextlib import suppress
from typing import Any

import anyio
from dbus_fast import DBusError, Variant
from dbus_fast.aio import MessageBus

from quoth.errors import QuothError, explain
from quoth_desktop.bus import Remote
from quoth_desktop.delivery import Delivery, Take
from quoth_desktop.notices import Notices
from quoth_desktop.screen import Screen

DAEMON = "org.quoth.Dictation1"
START_SECONDS = 30  # the bus may have to start the daemon first


class Dictation:
    """Commands and signals share one queue, so a stop always finds the take that its start began."""

    def __init__(self, bus: MessageBus, screen: Screen, notices: Notices) -> None:
        self.delivery = Delivery(screen, self._on_typing_failure)
        self._daemon = Remote.named(bus, DAEMON)
        self._notices = notices
        self._send, self._inbox = anyio.create_memory_object_stream[tuple[str, list[Any]]](math.inf)
        self._takes: dict[int, Take] = {}  # those that the daemon has not finished
        self._open: Take | None = None  # the one that holds the microphone
        self._listening = False

    def obey(self, command: str) -> None:
        self._send.send_nowait((command, []))

    async def run(self) -> None:
        await self._daemon.on_signal(lambda member, body: self._send.send_nowait((member, body)))
        await self._daemon.on_exit(lambda: self.obey("daemon gone"))
        async for name, body in self._inbox:
            if not body:
                await self._on_command(name)
            elif take := self._takes.get(body[0]):
                await self._on_signal(name, take, body[1:])
            self.delivery.hotkey_held = bool(self._open and not self._open.hands_free)
            self._notices.status(self._status)

    @property
    def _status(self) -> str:
        if not self._open:
            return "Transcribing…" if self._takes else ""
        if not self._listening:
            return "Opening the microphone…"
        return "Listening, hands-free" if self._open.hands_free else "Listening"

    async def _on_command(self, command: str) -> None:
        match command, self._open:
            case "start" | "press" | "toggle", None:
                await self._start(Take(hands_free=command == "toggle"))
            case "stop" | "press" | "toggle", Take() as take:
                await self._stop(take)
            case "tap", Take() as take:
                take.hands_free = True
                await self._tell("SetMode", "us", take.number, "continuous")
            case "cancel", _:
                self._open = None
                for take in self.delivery.takes:
                    take.withheld = True
                for number in self._takes:
                    await self._tell("Cancel", "u", number)
            case "daemon gone", _ if self._takes:
                self._notices.problem("Dictation stopped", "The daemon has exited; start it again with `quoth serve`.")
                for take in list(self._takes.values()):
                    self._finish(take)

    async def _on_signal(self, name: str, take: Take, fields: list[Any]) -> None:
        match name, fields:
            case "Listening", _ if take is self._open:
                self._listening = True
            case "Partial", [_, stable, tentative]:
                self.delivery.preview(take, stable + tentative)
            case "Final", [_, text, *_]:
                self.delivery.insert(take, text)
            case "Error", [_, message]:
                self._notices.problem("Dictation problem", message)
            case "Done", _:
                self._finish(take)
            case "typing failed", _ if take is self._open and take.hands_free:
                await self._stop(take)

    async def _start(self, take: Take) -> None:
        try:
            options = await self.delivery.begin(take) | {"mode": "continuous" if take.hands_free else "hold"}
            with anyio.fail_after(START_SECONDS):
                take.number = await self._daemon.call(
                    "Start", "a{sv}", {name: Variant("s", value) for name, value in options.items()}
                )
        except Exception as error:
            self._notices.problem("Not listening", _reason(error))
            take.withheld = True
            self.delivery.end(take)
        else:
            self._takes[take.number] = self._open = take
            self._listening = False

    async def _stop(self, take: Take) -> None:
        self._open = None
        await self._tell("Stop", "u", take.number)

    async def _tell(self, member: str, signature: str, *body: object) -> None:
        with suppress(DBusError):  # the daemon has gone, which is reported by itself
            await self._daemon.call(member, signature, *body)

    def _finish(self, take: Take) -> None:
        del self._takes[take.number]
        self.delivery.end(take)
        if take is self._open:
            self._open = None

    def _on_typing_failure(self, take: Take, error: QuothError) -> None:
        self._notices.problem("Text not typed", f"{error} `quoth last` prints the text for five minutes.")
        self._send.send_nowait(("typing failed", [take.number]))


def _reason(error: Exception) -> str:
    if isinstance(error, DBusError) and str(error.type).startswith(DAEMON):
        return str(error.text)
    if isinstance(error, DBusError | TimeoutError):
        return "The daemon does not answer; start it with `quoth serve`."
    return explain(error).message
