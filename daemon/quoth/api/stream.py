"""The /v1/stream WebSocket."""

import json
from contextlib import suppress
from dataclasses import asdict
from typing import Any, Literal

import anyio
from pydantic import Field
from starlette.websockets import WebSocket, WebSocketDisconnect

from quoth.dictation.events import Error
from quoth.dictation.options import ModeChange, Strict, TakeOptions, parse
from quoth.errors import QuothError, explain
from quoth.service.feeds import ClientFeed, Feed
from quoth.service.service import Service


class Start(TakeOptions):
    source: Literal["client", "microphone"] = "client"
    sample_rate: int = Field(16_000, ge=8_000, le=192_000)


class StreamConnection:
    def __init__(self, service: Service, socket: WebSocket) -> None:
        self._service = service
        self._socket = socket
        self._client = service.connect(socket.scope["trusted"])
        self._latest: Feed | None = None
        self._open = False  # the latest take has had neither stop nor cancel

    async def run(self) -> None:
        try:
            await self._socket.accept("quoth" if "quoth" in self._socket.scope["subprotocols"] else None)
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._send_events)
                await self._read_frames()
                tasks.cancel_scope.cancel()
        finally:
            self._service.disconnect(self._client)

    async def _send_events(self) -> None:
        # The reader notices a closed socket too, and ends both.
        with suppress(WebSocketDisconnect, RuntimeError):
            while True:
                event = await self._client.mailbox.get()
                await self._socket.send_json({"type": type(event).__name__.lower(), **asdict(event)})

    async def _read_frames(self) -> None:
        while (frame := await self._socket.receive())["type"] != "websocket.disconnect":
            try:
                if frame.get("text") is None:
                    await self._on_audio(frame["bytes"])
                else:
                    self._on_message(_read_object(frame["text"]))
            except Exception as error:
                problem = explain(error)
                take = self._running.take.number if self._running else 0
                self._client.mailbox.put(Error(take, problem.code, problem.message))

    @property
    def _running(self) -> Feed | None:
        return self._latest if self._open and self._latest and not self._latest.take.stopped else None

    async def _on_audio(self, pcm: bytes) -> None:
        if not isinstance(feed := self._running, ClientFeed):
            raise QuothError("no_take", "Audio arrived while no take was waiting for it; send start first.")
        await self._service.push(self._client, feed, pcm)

    def _on_message(self, message: dict[str, Any]) -> None:
        match kind := message.pop("type", None):
            case "start":
                self._start(parse(Start, message))
            case "mode":
                mode = parse(ModeChange, message).mode
                self._service.set_mode(self._addressed(kind), mode)
            case "stop" | "cancel":
                parse(Strict, message)
                feed, self._open = self._addressed(kind), False
                feed.stop() if kind == "stop" else feed.cancel()
            case "watch":
                parse(Strict, message)
                self._service.watch(self._client)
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
            self._latest = self._service.start_microphone(self._client, start)
        else:
            self._latest = self._service.start_stream(self._client, start, start.sample_rate)
        self._open = True


def _read_object(text: str) -> dict[str, Any]:
    try:
        message = json.loads(text)
        json.dumps(message, ensure_ascii=False).encode()  # half a surrogate pair is not text
    except (ValueError, RecursionError):
        raise QuothError("bad_frame", "A text frame is not valid JSON; audio goes in binary frames.") from None
    if not isinstance(message, dict):
        raise QuothError("bad_frame", 'A text frame must be a JSON object with a "type".')
    return message
