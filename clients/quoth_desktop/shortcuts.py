"""The hotkey from the GlobalShortcuts portal, which KDE and Hyprland have."""

import os
import time
from typing import Any

import anyio
from dbus_fast import DBusError, Variant
from dbus_fast.aio import MessageBus

from quoth.errors import QuothError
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
    # Plasma 5 takes the shortcuts with the session, and would answer BindShortcuts by opening its settings.
    await portal.create_session(shortcuts=Variant("a(sa{sv})", shortcuts))
    if os.environ.get("KDE_SESSION_VERSION") != "5":
        await portal.request("BindShortcuts", "oa(sa{sv})s", portal.session, shortcuts, "")
    elif not (await portal.request("ListShortcuts", "o", portal.session))["shortcuts"].value:
        raise DBusError("org.freedesktop.portal.Error.Failed", "The shortcut was not passed on")
