"""The hotkey from the GlobalShortcuts portal, which KDE and Hyprland have."""

import re
import time
from typing import Any

import anyio
from dbus_fast import DBusError, Variant
from dbus_fast.aio import MessageBus

from quoth.errors import QuothError
from quoth_desktop.bus import Remote
from quoth_desktop.hotkey import Gesture, Hotkey
from quoth_desktop.portal import Portal

BIND_COMMANDS = "bind keys to `quoth start` and `quoth stop`, or to `quoth toggle`"
RESTART_SECONDS = 2


async def watch_shortcut(bus: MessageBus, hotkey: Hotkey, gesture: Gesture) -> None:
    portal = Portal(bus, "GlobalShortcuts")
    if not await portal.is_offered():
        print(f"This desktop has no portal for hotkeys; {BIND_COMMANDS}.", flush=True)
        return

    def on_signal(member: str, body: list[Any]) -> None:
        # The signals' own timestamps have no stated unit, and some portals leave them at zero.
        if body[0] == portal.session and member == "Activated":
            gesture.press(time.monotonic())
        elif body[0] == portal.session and member == "Deactivated":
            gesture.release(time.monotonic())

    await portal.watch()
    await portal.remote.on_signal(on_signal)
    while True:
        try:
            await _bind(portal, hotkey)
        except DBusError:
            message = f"The desktop did not grant {hotkey.text}; set it in its shortcut settings, or {BIND_COMMANDS}."
            raise QuothError("no_hotkey", message) from None
        print(f"Hold the desktop's shortcut for Dictate and speak. Quoth asked for {hotkey.text}.", flush=True)
        await portal.closed.wait()
        gesture.release(time.monotonic())
        await anyio.sleep(RESTART_SECONDS)


async def _bind(portal: Portal, hotkey: Hotkey) -> None:
    trigger = "+".join([*hotkey.modifiers, hotkey.key.replace("XF86_", "XF86")])
    shortcuts = [["dictate", {"description": Variant("s", "Dictate"), "preferred_trigger": Variant("s", trigger)}]]
    await portal.create_session(shortcuts=Variant("a(sa{sv})", shortcuts))  # where Plasma 5 takes them
    # Early Plasma restores a known shortcut by itself, and would answer BindShortcuts by opening its settings.
    if await _is_early_plasma(portal.remote.bus):
        known = await portal.request("ListShortcuts", "o", portal.session)
        if known["shortcuts"].value:
            return
    await portal.request("BindShortcuts", "oa(sa{sv})s", portal.session, shortcuts, "")


async def _is_early_plasma(bus: MessageBus) -> bool:
    """Before 6.4."""
    try:
        about = await Remote(bus, "org.kde.KWin", "/KWin", "org.kde.KWin").call("supportInformation")
    except DBusError:
        return False
    return bool(re.search(r"^KWin version: (5|6\.[0-3])\.", about, re.MULTILINE))
