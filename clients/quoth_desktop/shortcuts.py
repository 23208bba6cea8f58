"""The hotkey from the GlobalShortcuts portal, which KDE and Hyprland have."""

import time
from typing import Any

import anyio
from dbus_fast import DBusError, Variant
from dbus_fast.aio import MessageBus

from quoth.errors import QuothError
from quoth.privacy import log
from quoth_desktop.hotkey import Gesture, Hotkey
from quoth_desktop.portal import Portal

BIND_COMMANDS = "bind keys to `quoth start` and `quoth stop`, or to `quoth toggle`"
RESTART_SECONDS = 2


async def watch_shortcut(bus: MessageBus, hotkey: Hotkey, gesture: Gesture) -> None:
    portal = Portal(bus, "GlobalShortcuts")
    if not await portal.is_offered():
        log.warning("This desktop has no portal for hotkeys; %s.", BIND_COMMANDS)
        return

    def on_signal(member: str, body: list[Any]) -> None:
        # The signals' own timestamps have no stated unit, and some portals leave them at zero.
        if body[0] == portal.session and member == "Activated":
            gesture.press(time.monotonic())
        elif body[0] == portal.session and member == "Deactivated":
            gesture.release(time.monotonic())

    await portal.watch()
    await portal.remote.on_signal(on_signal)
    trigger = "+".join([*hotkey.modifiers, hotkey.key.replace("XF86_", "XF86")])
    shortcuts = [["dictate", {"description": Variant("s", "Dictate"), "preferred_trigger": Variant("s", trigger)}]]
    while True:
        try:
            # Plasma 5 takes the shortcuts here, and everything later in BindShortcuts.
            await portal.create_session(shortcuts=Variant("a(sa{sv})", shortcuts))
            await portal.request("BindShortcuts", "oa(sa{sv})s", portal.session, shortcuts, "")
        except DBusError:
            message = f"The desktop did not grant {hotkey.text}; set it in its shortcut settings, or {BIND_COMMANDS}."
            raise QuothError("no_hotkey", message) from None
        await portal.closed.wait()
        gesture.release(time.monotonic())
        await anyio.sleep(RESTART_SECONDS)
