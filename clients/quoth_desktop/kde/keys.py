"""Presses Shift+Insert through the RemoteDesktop portal.

KWin has no virtual-keyboard protocol and keeps its input method for a program that it starts itself. The portal can
send keysyms too, but all except recent KWins drop those that the layout lacks, so it is used only to paste.
"""

from contextlib import suppress

import anyio
from dbus_fast import DBusError, Variant
from dbus_fast.aio import MessageBus

from quoth.errors import QuothError
from quoth.paths import token_file
from quoth_desktop.portal import Portal
from quoth_desktop.wayland.protocols import KEY_STATE
from quoth_desktop.wayland.wire import Wayland

SHIFT, INSERT = 42, 110  # evdev codes
KEYBOARD, UNTIL_REVOKED = 1, 2
# The version of KWin's key state that tells of held modifiers, and the state that it gives them.
MODIFIERS_VERSION, PRESSED = 5, 3


class PortalKeys:
    def __init__(self, bus: MessageBus, wayland: Wayland) -> None:
        self.portal = Portal(bus, "RemoteDesktop")
        self._wayland = wayland
        self._granted = False
        self._wanted = anyio.Event()
        self._states: dict[int, int] = {}
        self._key_state = None
        if wayland.offers(KEY_STATE, MODIFIERS_VERSION):
            self._key_state = wayland.bind(KEY_STATE, MODIFIERS_VERSION)
            self._key_state.on["stateChanged"] = self._states.__setitem__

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
        if self._key_state:
            self._key_state.send("fetchStates")
            await self._wayland.roundtrip()
        return PRESSED in self._states.values()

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
