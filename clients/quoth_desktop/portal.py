"""Sessions of the XDG desktop portal, whose methods answer later, by signal."""

import secrets
from contextlib import suppress
from dataclasses import replace
from typing import Any

import anyio
from dbus_fast import DBusError, Message, Variant
from dbus_fast.aio import MessageBus

from quoth_desktop.bus import Remote

APP_ID = "org.quoth.Desktop"  # the name of the desktop entry in packaging/
_PREFIX = "org.freedesktop.portal"


class Portal:
    """One interface of the portal, with at most one session at a time."""

    def __init__(self, bus: MessageBus, interface: str) -> None:
        # The same at every start, since KDE can file a shortcut under it.
        self._session_token = f"Quoth{interface}"
        self.remote = Remote(bus, f"{_PREFIX}.Desktop", "/org/freedesktop/portal/desktop", f"{_PREFIX}.{interface}")
        self.session = ""
        self.closed = anyio.Event()
        self._token = ""
        self._answered = anyio.Event()
        self._results: dict[str, Variant] | None = None

    async def is_offered(self) -> bool:
        try:
            await self._register()
            properties = replace(self.remote, interface="org.freedesktop.DBus.Properties")
            await properties.call("Get", "ss", self.remote.interface, "version")
        except DBusError:
            return False
        return True

    async def watch(self) -> None:
        self.remote.bus.add_message_handler(self._on_message)
        await self.remote.on_exit(self._on_closed)

    async def create_session(self, **options: Variant) -> None:
        await self._register()
        self.closed = anyio.Event()
        token = Variant("s", self._session_token)
        results = await self.request("CreateSession", "", session_handle_token=token, **options)
        self.session = results["session_handle"].value

    async def close_session(self) -> None:
        if self.session:
            with suppress(DBusError):
                await replace(self.remote, path=self.session, interface=f"{_PREFIX}.Session").call("Close")
        self._on_closed()

    async def request(self, member: str, signature: str, *body: Any, **options: Variant) -> dict[str, Variant]:
        """Waits for as long as the user takes over a dialog. A refusal is a DBusError."""
        self._token, self._answered, self._results = f"quoth{secrets.token_hex(8)}", anyio.Event(), None
        options["handle_token"] = Variant("s", self._token)
        await self.remote.call(member, signature + "a{sv}", *body, options)
        await self._answered.wait()
        if self._results is None:
            raise DBusError(f"{_PREFIX}.Error.Cancelled", f"{member} was refused")
        return self._results

    async def _register(self) -> None:
        """Tells the portal whose permissions these are. Older portals lack the call, and a second one fails."""
        registry = replace(self.remote, interface="org.freedesktop.host.portal.Registry")
        with suppress(DBusError):
            await registry.call("Register", "sa{sv}", APP_ID, {})

    def _on_message(self, message: Message) -> None:
        if message.member == "Response" and str(message.path).endswith(f"/{self._token}"):
            self._results = message.body[1] if message.body[0] == 0 else None
            self._answered.set()
        elif message.member == "Closed" and message.path == self.session:
            self._on_closed()

    def _on_closed(self) -> None:
        self.session = ""
        self.closed.set()
        self._answered.set()
