"""Reads and sets the clipboard and the primary selection, with no window of our own."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import anyio
from anyio.abc import TaskGroup

from quoth_desktop.wayland.protocols import DATA_CONTROLS
from quoth_desktop.wayland.wire import Proxy, Wayland

Content = dict[str, bytes]  # by MIME type
KINDS = "selection", "primary_selection"
CHUNK = 65536


class Selections:
    def __init__(self, wayland: Wayland, tasks: TaskGroup) -> None:
        self._wayland = wayland
        self._tasks = tasks
        self._manager = wayland.bind(*next(offer for offer in DATA_CONTROLS.items() if wayland.offers(*offer)))
        self._offers: dict[str, Proxy | None] = dict.fromkeys(KINDS)
        self._types: dict[Proxy, list[str]] = {}
        self._ours: set[Proxy] = set()
        self._device = self._manager.send("get_data_device", wayland.seat)
        self._device.on = {"data_offer": self._on_offer} | {kind: partial(self._on_change, kind) for kind in KINDS}

    async def read(self, kind: str) -> Content:
        """Starts again if something is copied meanwhile."""
        await self._wayland.roundtrip()
        content, offer = {}, self._offers[kind]
        if offer:
            for mime_type in _worth_keeping(self._types[offer]):
                content[mime_type] = await self._receive(offer, mime_type)
                if self._offers[kind] is not offer:
                    return await self.read(kind)
        return content

    def write(self, kind: str, content: Content, on_read: Callable[[str], object] = lambda _: None) -> Proxy | None:
        if not content:
            self._device.send(f"set_{kind}", 0)
            return None

        def on_send(mime_type: str, descriptor: int) -> None:
            self._tasks.start_soon(_write_all, descriptor, content.get(mime_type, b""))
            on_read(mime_type)

        source = self._manager.send("create_data_source")
        source.on = {"send": on_send, "cancelled": lambda: self._ours.discard(source.send("destroy"))}
        for mime_type in content:
            source.send("offer", mime_type)
        self._ours.add(source)
        self._device.send(f"set_{kind}", source)
        return source

    def still_holds(self, source: Proxy | None) -> bool:
        return source in self._ours

    async def _receive(self, offer: Proxy, mime_type: str) -> bytes:
        reading, writing = os.pipe()
        with os.fdopen(reading, "rb", buffering=0) as pipe:
            offer.send("receive", mime_type, writing)
            os.close(writing)
            self._wayland.flush()
            data = bytearray()
            while True:
                await anyio.wait_readable(reading)
                if not (chunk := pipe.read(CHUNK)):
                    return bytes(data)
                data += chunk

    def _on_offer(self, offer: Proxy) -> None:
        self._types[offer] = []
        offer.on["offer"] = self._types[offer].append

    def _on_change(self, kind: str, offer: Proxy | None) -> None:
        if old := self._offers[kind]:
            del self._types[old.send("destroy")]
        self._offers[kind] = offer


def _worth_keeping(types: list[str]) -> list[str]:
    """A program may offer a picture in twenty formats, and encodes each on demand."""
    spare = {kind for kind in types if kind.startswith("image/") and kind not in ("image/png", "image/svg+xml")}
    return [kind for kind in types if kind not in spare or "image/png" not in types]


async def _write_all(descriptor: int, data: bytes) -> None:
    os.set_blocking(descriptor, False)
    with suppress(OSError), os.fdopen(descriptor, "wb", buffering=0) as pipe:
        rest = memoryview(data)
        while rest:
            await anyio.wait_writable(descriptor)
            rest = rest[pipe.write(rest[:CHUNK]) or 0 :]
