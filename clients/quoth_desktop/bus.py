"""Calls and signals on the session bus, without introspection."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from dbus_fast import DBusError, Message, MessageType
from dbus_fast.aio import MessageBus

from quoth.errors import QuothError


@asynccontextmanager
async def session_bus() -> AsyncIterator[MessageBus]:
    try:
        bus = await MessageBus().connect()
    except Exception:
        raise QuothError("no_bus", "There is no session bus; start the desktop with dbus-run-session.") from None
    try:
        yield bus
    finally:
        bus.disconnect()


@dataclass(frozen=True)
class Remote:
    """One interface of another program's object."""

    bus: MessageBus
    name: str
    path: str
    interface: str

    @classmethod
    def named(cls, bus: MessageBus, name: str) -> "Remote":
        """The usual case, where the path and the interface follow from the name."""
        return cls(bus, name, "/" + name.replace(".", "/"), name)

    async def call(self, member: str, signature: str = "", *body: Any) -> Any:
        message = Message(self.name, self.path, self.interface, member, signature=signature, body=list(body))
        reply = await self.bus.call(message)
        if reply.message_type is MessageType.ERROR:
            raise DBusError(str(reply.error_name), str(reply.body[0]) if reply.body else "")
        return reply.body[0] if reply.body else None

    async def on_signal(self, handle: Callable[[str, list[Any]], object]) -> None:
        def receive(message: Message) -> None:
            if message.message_type is MessageType.SIGNAL and (message.path, message.interface) == source:
                handle(str(message.member), message.body)

        source = self.path, self.interface
        self.bus.add_message_handler(receive)
        rule = f"type='signal',sender='{self.name}',path='{self.path}',interface='{self.interface}'"
        await self._broker.call("AddMatch", "s", rule)

    async def on_exit(self, handle: Callable[[], object]) -> None:
        await self._broker.on_signal(
            lambda member, body: member == "NameOwnerChanged" and body[0] == self.name and body[1] and handle()
        )

    async def is_running(self) -> bool:
        return bool(await self._broker.call("NameHasOwner", "s", self.name))

    async def is_available(self) -> bool:
        return await self.is_running() or self.name in await self._broker.call("ListActivatableNames")

    @property
    def _broker(self) -> "Remote":
        return Remote.named(self.bus, "org.freedesktop.DBus")
