"""Presses Shift+Insert through the RemoteDesktop portal.

KWin has no virtual-keyboard protocol and keeps its input method for a program that it starts itself. The portal can
send keysyms too, but all except recent KWins drop those that the layout lacks, so it is used only to paste.
"""

import time
from contextlib import closing, suppress

import anyio
from dbus_fast import DBusError, Variant
from dbus_fast.aio import MessageBus
from Xlib.error import ConnectionClosedError

from quoth.errors import QuothError
from quoth.paths import token_file
from quoth_desktop.keys import INSERT, SHIFT
from quoth_desktop.portal import Portal
from quoth_desktop.x11.display import is_modifier_held, open_display

KEYBOARD, UNTIL_REVOKED = 1, 2
# KWin 5.27 can leave a modifier down in Xwayland for good, so one that is held for this long is not believed.
STUCK_SECONDS = 10


class PortalKeys:
    def __init__(self, bus: MessageBus) -> None:
        self.portal = Portal(bus, "RemoteDesktop")
        self._held_since: float | None = None
        self._granted = False
        self._wanted = anyio.Event()

    async def run(self) -> None:
        """Asks at once, since a dialog during a take would take the focus. After a refusal, asks when next needed."""
        await self.portal.watch()
        while True:
            with suppress(DBusError):
                await self._ask()
                self._granted = True
                await self.portal.closed.wait()
            self._granted, self._wanted = False, anyio.Event()
            await self.portal.close_session()
            await self._wanted.wait()

    async def is_busy(self) -> bool:
        """KWin tells Wayland programs nothing of held modifiers, but shows them to X11 ones, for their hotkeys."""
        with suppress(QuothError, ConnectionClosedError), closing(open_display()) as display:
            if is_modifier_held(display):
                self._held_since = self._held_since or time.monotonic()
                return time.monotonic() - self._held_since < STUCK_SECONDS
        self._held_since = None
        return False

    async def press_paste(self) -> None:
        if not self._granted:
            self._wanted.set()
            raise QuothError("not_allowed", "Quoth may not press keys yet; allow it in the remote control dialog.")
        with anyio.CancelScope(shield=True):  # or Shift would stay down
            for key, state in (SHIFT, 1), (INSERT, 1), (INSERT, 0), (SHIFT, 0):
                await self.portal.remote.call("NotifyKeyboardKeycode", "oa{sv}iu", self.portal.session, {}, key, state)

    async def _ask(self) -> None:
        permit = token_file().with_name("portal-permit")
        options = {"types": Variant("u", KEYBOARD), "persist_mode": Variant("u", UNTIL_REVOKED)}
        with suppress(FileNotFoundError):
            options["restore_token"] = Variant("s", permit.read_text(errors="replace"))
            permit.unlink()  # it is good for one session
        await self.portal.create_session()
        await self.portal.request("SelectDevices", "o", self.portal.session, **options)
        results = await self.portal.request("Start", "os", self.portal.session, "")
        if "restore_token" in results:
            permit.parent.mkdir(0o700, parents=True, exist_ok=True)
            permit.touch(0o600)
            permit.write_text(results["restore_token"].value)
