"""The org.quoth.Dictation1 interface on the session bus."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import astuple, fields

import anyio
from anyio.abc import TaskGroup
from dbus_fast import (
    DBusError,
    Message,
    MessageType,
    NameFlag,
    PropertyAccess,
    RequestNameReply,
    Variant,
    introspection,
)
from dbus_fast.aio import MessageBus
from dbus_fast.annotations import DBusDict, DBusStr, DBusUInt32
from dbus_fast.service import ServiceInterface, dbus_method, dbus_property

from quoth.dictation.events import EVENTS, Event
from quoth.dictation.options import ModeChange, TakeOptions, parse
from quoth.errors import explain
from quoth.privacy import log
from quoth.service.client import Client
from quoth.service.service import Service

NAME = "org.quoth.Dictation1"
PATH = "/org/quoth/Dictation1"

RETRY_SECONDS = 2.0

_GONE = "The session bus has gone"
_BUS, _BUS_PATH = "org.freedesktop.DBus", "/org/freedesktop/DBus"
_TYPES: dict[object, str] = {int: "u", float: "d", str: "s"}


def _arguments(kind: type[Event]) -> dict[str, str]:
    return {field.name: _TYPES[field.type] for field in fields(kind)}


def _plain(value: object) -> object:
    if isinstance(value, Variant):
        return _plain(value.value)
    return [_plain(item) for item in value] if isinstance(value, list) else value


@contextmanager
def _as_bus_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        problem = explain(error)
        raise DBusError(f"{NAME}.Error.{problem.code.title().replace('_', '')}", problem.message) from None


class Dictation(ServiceInterface):
    def __init__(self, service: Service, bus: MessageBus, tasks: TaskGroup) -> None:
        super().__init__(NAME)
        self._service = service
        self._bus = bus
        self._tasks = tasks
        self._peers: dict[str, Client] = {}
        self._sender = ""
        self._sending = anyio.Lock()
        bus.add_message_handler(self._on_message)
        tasks.start_soon(self._announce_changes)

    @dbus_method()
    def Start(self, options: DBusDict) -> DBusUInt32:
        with _as_bus_errors():
            chosen = parse(TakeOptions, {name: _plain(value) for name, value in options.items()})
            return self._service.start_microphone(self._caller(), chosen).take.number

    @dbus_method()
    def Stop(self, take: DBusUInt32) -> None:
        with _as_bus_errors():
            if feed := self._service.microphone_take(take):
                feed.stop()

    @dbus_method()
    def Cancel(self, take: DBusUInt32) -> None:
        with _as_bus_errors():
            if feed := self._service.microphone_take(take):
                feed.cancel()

    @dbus_method()
    def SetMode(self, take: DBusUInt32, mode: DBusStr) -> None:
        with _as_bus_errors():
            change = parse(ModeChange, {"mode": mode})
            if feed := self._service.microphone_take(take):
                self._service.set_mode(feed, change.mode)

    @dbus_method()
    def Watch(self) -> None:
        self._service.watch(self._caller())

    @dbus_method()
    def Last(self) -> DBusStr:
        return self._service.last_text

    @dbus_property(PropertyAccess.READ)
    def State(self) -> DBusStr:
        return self._service.state

    @dbus_property(PropertyAccess.READ)
    def Model(self) -> DBusStr:
        return self._service.status()["model"]

    @dbus_property(PropertyAccess.READ)
    def Engine(self) -> DBusStr:
        return self._service.status()["engine"]

    def introspect(self) -> introspection.Interface:
        """dbus-fast's own signals are broadcast, so ours are declared here and sent by `_send_events`."""
        interface = super().introspect()
        for kind in EVENTS:
            arguments = [introspection.Arg(signature, name=name) for name, signature in _arguments(kind).items()]
            interface.signals.append(introspection.Signal(kind.__name__, arguments))
        return interface

    def disconnect_all(self) -> None:
        for name in list(self._peers):
            self._disconnect(name)

    def _on_message(self, message: Message) -> None:
        """Sees each message just before its method does, which is not told the sender."""
        self._sender = message.sender
        if (message.sender, message.member) == (_BUS, "NameOwnerChanged") and not message.body[2]:
            self._disconnect(message.body[0])

    def _caller(self) -> Client:
        if self._sender not in self._peers:
            self._peers[self._sender] = client = self._service.connect(trusted=True, limited=False)
            self._tasks.start_soon(self._send_events, self._sender, client)
        return self._peers[self._sender]

    def _disconnect(self, name: str) -> None:
        if client := self._peers.pop(name, None):
            self._service.disconnect(client)
            client.mailbox.until_full.cancel()

    async def _send_events(self, name: str, client: Client) -> None:
        with client.mailbox.until_full:
            while True:
                event = await client.mailbox.get()
                signal = Message(
                    message_type=MessageType.SIGNAL,
                    destination=name,
                    path=PATH,
                    interface=NAME,
                    member=type(event).__name__,
                    signature="".join(_arguments(type(event)).values()),
                    body=list(astuple(event)),
                )
                # dbus-fast drops the connection if its socket ever fills, so the bus is asked to
                # confirm each signal before the next is sent.
                async with self._sending:
                    await self._bus.send(signal)
                    await self._bus.call(Message(_BUS, _BUS_PATH, f"{_BUS}.Peer", "Ping"))
        self._disconnect(name)

    async def _announce_changes(self) -> None:
        def properties() -> dict[str, str]:
            status = self._service.status()
            return {name: status[name.lower()] for name in ("State", "Model", "Engine")}

        known = properties()
        while True:
            await self._service.until(lambda: properties() != known)  # noqa: B023 (the newest is meant)
            earlier, known = known, properties()
            self.emit_properties_changed(dict(known.items() - earlier.items()))


async def serve_bus(service: Service, tried: anyio.Event) -> None:
    """Without a bus, say so once, leave the rest of the daemon running, and keep trying."""
    said = False
    while True:
        problem = await _serve_while_it_lasts(service, tried)
        if not said or problem == _GONE:
            log.warning("%s, so D-Bus is off.", problem)
        said = True
        tried.set()
        await anyio.sleep(RETRY_SECONDS)


async def _serve_while_it_lasts(service: Service, tried: anyio.Event) -> str:
    problem = "There is no session bus"
    with suppress(Exception), ExitStack() as cleanup:
        bus = await MessageBus().connect()
        cleanup.callback(bus.disconnect)
        problem = _GONE
        async with anyio.create_task_group() as tasks:
            interface = Dictation(service, bus, tasks)
            cleanup.callback(interface.disconnect_all)
            rule = f"type='signal',sender='{_BUS}',member='NameOwnerChanged'"
            await bus.call(Message(_BUS, _BUS_PATH, _BUS, "AddMatch", signature="s", body=[rule]))
            bus.export(PATH, interface)
            if await bus.request_name(NAME, NameFlag.DO_NOT_QUEUE) is RequestNameReply.PRIMARY_OWNER:
                tried.set()
                await bus.wait_for_disconnect()
            else:
                problem = f"Another program owns {NAME}"
            tasks.cancel_scope.cancel()
    return problem
