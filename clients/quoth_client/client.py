"""A client of /v1/stream."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import fields
from typing import Any, Literal, Self, TypedDict, Unpack

from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from quoth.dictation.events import EVENTS, Done, Error, Event
from quoth.errors import QuothError
from quoth_client.connection import UNREACHABLE, proven_connection

_KINDS = {kind.__name__.lower(): kind for kind in EVENTS}


class Options(TypedDict, total=False):
    mode: Literal["hold", "continuous"]
    language: str | Sequence[str] | None
    prompt: str | None
    before: str | None
    after: str


class Client:
    """One connection, with its own rolling context. Closing it closes the microphone."""

    def __init__(self) -> None:
        with proven_connection() as (connection, authorization):
            url, socket, connection.sock = f"ws://localhost:{connection.port}/v1/stream", connection.sock, None
            try:
                self._socket = connect(url, sock=socket, additional_headers=authorization, ping_interval=None)
            except InvalidStatus as refusal:
                error = json.loads(refusal.response.body)["error"]
                raise QuothError(error["code"], error["message"]) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()

    def listen(self, **options: Unpack[Options]) -> Iterator[Event]:
        """Open the microphone, and yield the take's events up to its `Done`."""
        self._send("start", source="microphone", **options)
        for event in self._events():
            yield event
            if isinstance(event, Done):
                return

    def watch(self) -> Iterator[Event]:
        """The events of every microphone take, whoever starts it."""
        self._send("watch")
        return self._events()

    def stop(self) -> None:
        """End the take; its last words still come. Any thread may call this."""
        self._send("stop")

    def cancel(self) -> None:
        self._send("cancel")

    def _send(self, kind: str, **options: Any) -> None:
        with suppress(ConnectionClosed):  # whoever reads the events is told
            self._socket.send(json.dumps({"type": kind, **options}))

    def _events(self) -> Iterator[Event]:
        with suppress(ConnectionClosed):
            for message in map(json.loads, self._socket):
                kind = _KINDS[message["type"]]
                event = kind(*(message[field.name] for field in fields(kind)))
                if isinstance(event, Error) and not event.take:
                    raise QuothError(event.code, event.message)
                yield event
        raise UNREACHABLE
