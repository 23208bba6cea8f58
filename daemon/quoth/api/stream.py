"""The /v1/stream WebSocket."""

from dataclasses import asdict
from typing import Any, Literal

from pydantic import Field
from starlette.websockets import WebSocket

from quoth.api.connection import Connection
from quoth.dictation.events import Error, Event
from quoth.dictation.options import ModeChange, Strict, TakeOptions, parse
from quoth.errors import QuothError
from quoth.service.feeds import ClientFeed, Feed
from quoth.service.service import Service


class Start(TakeOptions):
    source: Literal["client", "microphone"] = "client"
    sample_rate: int = Field(16_000, ge=8_000, le=192_000)


class StreamConnection(Connection):
    SUBPROTOCOL = "quoth"

    def __init__(self, service: Service, socket: WebSocket) -> None:
        super().__init__(service, socket)
        self._latest: Feed | None = None
        self._open = False  # the latest take has had neither stop nor cancel

    def translate(self, event: Event) -> list[dict[str, Any]]:
        return [{"type": type(event).__name__.lower(), **asdict(event)}]

    def on_error(self, error: QuothError, message: dict[str, Any]) -> None:
        self.client.mailbox.put(Error(self._running.take.number if self._running else 0, error.code, error.message))

    @property
    def _running(self) -> Feed | None:
        return self._latest if self._open and self._latest and not self._latest.take.stopped else None

    async def on_audio(self, pcm: bytes) -> None:
        if not isinstance(feed := self._running, ClientFeed):
            raise QuothError("no_take", "Audio arrived while no take was waiting for it; send start first.")
        await self.service.push(self.client, feed, pcm)

    async def on_message(self, message: dict[str, Any]) -> None:
        match kind := message.pop("type", None):
            case "start":
                self._start(parse(Start, message))
            case "mode":
                mode = parse(ModeChange, message).mode
                self.service.set_mode(self._addressed(kind), mode)
            case "stop" | "cancel":
                parse(Strict, message)
                feed, self._open = self._addressed(kind), False
                feed.stop() if kind == "stop" else feed.cancel()
            case "watch":
                parse(Strict, message)
                self.service.watch(self.client)
            case _:
                problem = (
                    f"The message type '{kind[:30]}' is unknown" if isinstance(kind, str) else "The type is missing"
                )
                raise QuothError("bad_frame", f"{problem}; use start, stop, cancel, mode or watch.")

    def _addressed(self, kind: str) -> Feed:
        """The latest take. One that ended by itself still takes its stop, which may have crossed its done."""
        if self._latest is None or (self._latest.take.done and not self._open):
            raise QuothError("no_take", f"There is no take to which '{kind}' could apply; send start first.")
        return self._latest

    def _start(self, start: Start) -> None:
        if self._running:
            raise QuothError("busy", "A take is running on this connection; stop or cancel it first.")
        if start.source == "microphone":
            self._latest = self.service.start_microphone(self.client, start)
        else:
            self._latest = self.service.start_stream(self.client, start, start.sample_rate)
        self._open = True
