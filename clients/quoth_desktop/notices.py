"""Desktop notifications: that the microphone is open, and what went wrong. None holds dictated text."""

import html
import math
from contextlib import suppress

import anyio
from dbus_fast import DBusError, Variant
from dbus_fast.aio import MessageBus

from quoth.privacy import log
from quoth_desktop.bus import Remote
from quoth_desktop.portal import APP_ID

SERVER = "org.freedesktop.Notifications"
NEVER_EXPIRES, SERVER_DECIDES = 0, -1


class Notices:
    """Sent from a task of their own, since a notification server may take seconds to start."""

    def __init__(self, bus: MessageBus) -> None:
        self._server = Remote.named(bus, SERVER)
        self._send, self._receive = anyio.create_memory_object_stream[tuple[str, str] | None](math.inf)
        self._status = ""
        self._shown = ""
        self._status_id = 0

    def status(self, text: str) -> None:
        """Show this until it is replaced; an empty text hides it."""
        self._status = text
        self._send.send_nowait(None)

    def problem(self, title: str, message: str) -> None:
        log.warning("%s: %s", title, message)
        self._send.send_nowait((title, message))

    async def run(self) -> None:
        try:
            async for problem in self._receive:
                with suppress(DBusError):
                    if problem:
                        await self._notify(0, "dialog-warning", *problem, {}, SERVER_DECIDES)
                    else:
                        await self._show_status(self._status)
        finally:
            with anyio.move_on_after(1, shield=True), suppress(Exception):
                await self._show_status("")

    async def _show_status(self, text: str) -> None:
        if text == self._shown:
            return
        self._shown = text
        if text:
            # A chime would be dictated too.
            hints = {"transient": Variant("b", True), "suppress-sound": Variant("b", True)}
            icon = "audio-input-microphone"
            self._status_id = await self._notify(self._status_id, icon, "Quoth", text, hints, NEVER_EXPIRES)
        elif shown := self._status_id:
            self._status_id = 0
            await self._server.call("CloseNotification", "u", shown)

    async def _notify(self, old: int, icon: str, title: str, body: str, hints: dict[str, Variant], expiry: int) -> int:
        hints = {**hints, "desktop-entry": Variant("s", APP_ID)}
        arguments = "Quoth", old, icon, title, html.escape(body, quote=False), list[str](), hints, expiry
        return int(await self._server.call("Notify", "susssasa{sv}i", *arguments))
