"""A Wayland connection.

No Python binding ships the input-method and virtual-keyboard protocols, and the one over libwayland needs a compiler on
some machines, while the wire format is a page of code.
"""

import os
import socket
import struct
from collections import deque
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

import anyio
from anyio.abc import TaskGroup

from quoth.errors import QuothError
from quoth_desktop.wayland.protocols import INTERFACES

_HEADER = struct.Struct("=II")  # the object; then the message's size and opcode, 16 bits each
_MAX_DESCRIPTORS = 28  # libwayland sends no more at once


class Proxy:
    def __init__(self, wayland: "Wayland", number: int, interface: str) -> None:
        self.wayland = wayland
        self.number = number
        self.requests, self.events = INTERFACES[interface]
        self.on: dict[str, Callable[..., object]] = {}
        wayland.objects[number] = self

    def send(self, request: str, *arguments: Any) -> "Proxy":
        """Queue a request. Returns the object that it creates, if any, else this one."""
        result, body, given = self, b"", iter(arguments)
        for kind in self.requests[request].split():
            value: Any = (result := self.wayland.create(kind)) if kind in INTERFACES else next(given)
            if kind == "h":
                self.wayland.outgoing_descriptors.append(os.dup(value))
            elif kind == "s":
                text = value.encode() + b"\0"
                body += struct.pack("=I", len(text)) + text + bytes(-len(text) % 4)
            else:
                body += struct.pack("=i" if kind == "i" else "=I", value.number if isinstance(value, Proxy) else value)
        if request == "destroy":
            self.on = {}  # events that are already on their way must not act on it
        opcode = list(self.requests).index(request)
        self.wayland.outgoing += _HEADER.pack(self.number, (_HEADER.size + len(body)) << 16 | opcode) + body
        return result

    def receive(self, opcode: int, body: bytes) -> None:
        event, signature = list(self.events.items())[opcode]
        arguments: list[Any] = []
        for kind in signature.split():
            if kind == "h":
                arguments.append(self.wayland.incoming_descriptors.popleft())
                continue
            (word,), body = struct.unpack_from("=i" if kind == "i" else "=I", body), body[4:]
            if kind in ("s", "a"):
                data, body = body[:word], body[word + -word % 4 :]
                arguments.append(data if kind == "a" else data[:-1].decode(errors="replace"))
            elif kind == "o":
                arguments.append(self.wayland.objects.get(word))
            else:
                arguments.append(Proxy(self.wayland, word, kind) if kind in INTERFACES else word)
        if handle := self.on.get(event):
            handle(*arguments)
        elif signature.endswith("h"):
            os.close(arguments[-1])


class Wayland:
    """Requests leave together at the next `flush` or `roundtrip`."""

    seat: Proxy

    def __init__(self, connection: socket.socket) -> None:
        self.objects: dict[int, Proxy] = {}
        self.outgoing = b""
        self.outgoing_descriptors: list[int] = []
        self.incoming_descriptors: deque[int] = deque()
        self._socket = connection
        self._globals: dict[str, tuple[int, int]] = {}
        self.display = self.create("wl_display")
        self.display.on = {"error": _on_error, "delete_id": lambda number: self.objects.pop(number, None)}
        self._registry = self.display.send("get_registry")
        self._registry.on["global"] = lambda name, kind, version: self._globals.setdefault(kind, (name, version))

    @classmethod
    async def connect(cls, tasks: TaskGroup) -> "Wayland":
        connection = socket.socket(socket.AF_UNIX)
        if connection.connect_ex(str(Path(os.environ.get("XDG_RUNTIME_DIR", ""), os.environ["WAYLAND_DISPLAY"]))):
            connection.close()
            raise QuothError("no_display", "No compositor answers at WAYLAND_DISPLAY; run this inside its session.")
        wayland = cls(connection)
        tasks.start_soon(wayland._read)
        await wayland.roundtrip()
        wayland.seat = wayland.bind("wl_seat")
        return wayland

    def offers(self, interface: str, version: int = 1) -> bool:
        return interface in self._globals and self._globals[interface][1] >= version

    def bind(self, interface: str, version: int = 1) -> Proxy:
        proxy = self.create(interface)
        self._registry.send("bind", self._globals[interface][0], interface, version, proxy)
        return proxy

    def create(self, interface: str) -> Proxy:
        return Proxy(self, next(number for number in count(1) if number not in self.objects), interface)

    def flush(self) -> None:
        data, descriptors, self.outgoing, self.outgoing_descriptors = self.outgoing, self.outgoing_descriptors, b"", []
        if descriptors:
            data = data[socket.send_fds(self._socket, [data], descriptors) :]
        self._socket.sendall(data)
        for descriptor in descriptors:
            os.close(descriptor)

    async def roundtrip(self) -> None:
        """Wait until the compositor has handled every request, and we every event that it sent before."""
        done = anyio.Event()
        self.display.send("sync").on["done"] = lambda _: done.set()
        self.flush()
        await done.wait()

    async def _read(self) -> None:
        pending = b""
        with self._socket:
            while True:
                await anyio.wait_readable(self._socket)
                data, descriptors, _, _ = socket.recv_fds(self._socket, 65536, _MAX_DESCRIPTORS)
                if not data:
                    raise QuothError("no_display", "The compositor has gone.")
                self.incoming_descriptors += descriptors
                pending = self._dispatch(pending + data)

    def _dispatch(self, data: bytes) -> bytes:
        """Returns what is left of an incomplete message."""
        while len(data) >= _HEADER.size:
            number, word = _HEADER.unpack_from(data)
            if len(data) < (size := word >> 16):
                break
            if proxy := self.objects.get(number):
                proxy.receive(word & 0xFFFF, data[_HEADER.size : size])
            data = data[size:]
        return data


def _on_error(_source: Proxy | None, _code: int, message: str) -> None:
    raise QuothError("wayland", f"The compositor ended the connection, saying: {message}.")
