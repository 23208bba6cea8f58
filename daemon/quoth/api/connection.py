"""What every WebSocket of the daemon does: read frames, answer bad ones, and send events."""

import json
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Any, ClassVar

import anyio
from starlette.websockets import WebSocket, WebSocketDisconnect

from quoth.api.guard import refusal
from quoth.dictation.events import Event
from quoth.errors import QuothError, explain
from quoth.service.service import Service


class Connection(ABC):
    SUBPROTOCOL: ClassVar[str]

    def __init__(self, service: Service, socket: WebSocket) -> None:
        self.service = service
        self.client = service.connect(socket.scope["trusted"], limited=True)
        self._socket = socket

    @classmethod
    async def serve(cls, service: Service, socket: WebSocket) -> None:
        try:
            connection = cls(service, socket)
        except QuothError as error:
            await socket.send_denial_response(refusal(429, error.code, error.message))
            return
        try:
            await socket.accept(cls.SUBPROTOCOL if cls.SUBPROTOCOL in socket.scope["subprotocols"] else None)
            with connection.client.mailbox.until_full:
                async with anyio.create_task_group() as tasks:
                    tasks.start_soon(connection._send_events, tasks.cancel_scope)
                    await connection._read_frames()
                    tasks.cancel_scope.cancel()
        finally:
            service.disconnect(connection.client)

    @abstractmethod
    async def on_audio(self, pcm: bytes) -> None: ...

    @abstractmethod
    async def on_message(self, message: dict[str, Any]) -> None: ...

    @abstractmethod
    def on_error(self, error: QuothError, message: dict[str, Any]) -> None: ...

    @abstractmethod
    def translate(self, event: Event) -> list[dict[str, Any]]: ...

    async def _send_events(self, both: anyio.CancelScope) -> None:
        with suppress(WebSocketDisconnect, RuntimeError):
            while True:
                for message in self.translate(await self.client.mailbox.get()):
                    await self._socket.send_json(message)
        both.cancel()  # the reader may be held back, and would not notice

    async def _read_frames(self) -> None:
        while (frame := await self._socket.receive())["type"] != "websocket.disconnect":
            message: dict[str, Any] = {}
            try:
                if frame.get("text") is None:
                    await self.on_audio(frame["bytes"])
                else:
                    await self.on_message(message := _read_object(frame["text"]))
            except Exception as error:
                self.on_error(explain(error), message)
            await anyio.lowlevel.checkpoint()  # frames that are already buffered must not starve others


def _read_object(text: str) -> dict[str, Any]:
    try:
        message = json.loads(text)
        json.dumps(message, ensure_ascii=False).encode()  # half a surrogate pair is not text
    except (ValueError, RecursionError):
        raise QuothError("bad_frame", "A text frame is not valid JSON.") from None
    if not isinstance(message, dict):
        raise QuothError("bad_frame", 'A text frame must be a JSON object with a "type".')
    return message
