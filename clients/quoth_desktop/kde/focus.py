"""Follows the focused window on KWin, which tells only its own scripts."""

from contextlib import suppress
from pathlib import Path

import anyio
from dbus_fast import DBusError, Message
from dbus_fast.aio import MessageBus

from quoth_desktop.bus import Remote
from quoth_desktop.portal import APP_ID

SCRIPT = Path(__file__).with_suffix(".js")


class KWinFocus:
    def __init__(self, bus: MessageBus) -> None:
        self.scripting = Remote(bus, "org.kde.KWin", "/Scripting", "org.kde.kwin.Scripting")
        self._locker = Remote(bus, "org.kde.KWin", "/ScreenSaver", "org.freedesktop.ScreenSaver")
        self._bus = bus
        self._window = ""

    async def run(self) -> None:
        self._bus.add_message_handler(self._on_message)
        await self._bus.request_name(APP_ID)
        try:
            # One that is left from a crash is deleted only after the call has returned.
            await self.scripting.call("unloadScript", "s", APP_ID)
            while await self.scripting.call("isScriptLoaded", "s", APP_ID):  # noqa: ASYNC110 (there is no signal)
                await anyio.sleep(0.02)
            await self.scripting.call("loadScript", "ss", str(SCRIPT), APP_ID)
            await self.scripting.call("start")
            await anyio.sleep_forever()
        finally:
            with anyio.move_on_after(1, shield=True), suppress(Exception):
                await self.scripting.call("unloadScript", "s", APP_ID)

    async def current(self) -> object:
        """KWin answers after any report that it has sent. Its lock screen takes the keys but not the active window."""
        with suppress(DBusError):
            if await self._locker.call("GetActive"):
                return object()
        return self._window

    def _on_message(self, message: Message) -> Message | None:
        if (message.interface, message.member, message.signature) != (APP_ID, "Focus", "s"):
            return None
        self._window = message.body[0]
        return Message.new_method_return(message)
