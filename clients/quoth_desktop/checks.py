"""What `quoth doctor` says about push-to-talk."""

import anyio
from dbus_fast.aio import MessageBus

from quoth.errors import explain
from quoth.findings import Finding
from quoth.session import is_gnome, is_graphical, is_wayland
from quoth.settings import load_settings
from quoth_desktop import notices
from quoth_desktop.bus import Remote, session_bus
from quoth_desktop.control import is_running
from quoth_desktop.detect import open_screen
from quoth_desktop.hotkey import parse_hotkey
from quoth_desktop.portal import Portal
from quoth_desktop.shortcuts import BIND_COMMANDS

TIMEOUT_SECONDS = 30  # a portal that fails to start takes 25 s over it


def findings() -> list[Finding]:
    if is_gnome():
        return [Finding("desktop client", "absent", "Not needed: on GNOME the extension does the typing.")]
    if not is_graphical():
        return [Finding("desktop client", "absent", "There is no graphical session.")]
    found = [
        Finding("desktop client", "ok", "It is running.")
        if is_running()
        else Finding("desktop client", "failed", "It is not running.", "Run `quoth desktop`.")
    ]
    try:
        anyio.run(_look, found)
    except TimeoutError:
        found.append(Finding("typing", "failed", "The compositor or its portal does not answer.", "Log in again."))
    except Exception as error:
        found.append(Finding("typing", "failed", explain(error).message))
    return found


async def _look(found: list[Finding]) -> None:
    with anyio.fail_after(TIMEOUT_SECONDS):
        async with session_bus() as bus, anyio.create_task_group() as tasks:
            found += [await _notifications(bus), await _hotkey(bus)]
            screen = await open_screen(bus, tasks)
            ways = [way.name for way in (screen.input_method, screen.keyboard) if way]
            found.append(Finding("typing", "ok", f"Through {', else '.join(ways)}."))
            if not screen.focus:
                found.append(Finding("focus", "absent", "It cannot be followed: text goes to the window that has it."))
            tasks.cancel_scope.cancel()


async def _notifications(bus: MessageBus) -> Finding:
    if await Remote.named(bus, notices.SERVER).is_available():
        return Finding("notifications", "ok", "They show when Quoth listens or cannot type.")
    detail = "Nothing can show that Quoth listens or cannot type."
    return Finding("notifications", "failed", detail, "Install a notification server such as mako or dunst.")


async def _hotkey(bus: MessageBus) -> Finding:
    try:
        hotkey = parse_hotkey(load_settings().hotkey)
    except Exception:
        return Finding("hotkey", "failed", "The settings cannot be used.", "Run `quoth desktop` to see why.")
    if hotkey and not is_wayland():
        return Finding("hotkey", "ok", f"{hotkey.text}, by a key grab.")
    if hotkey and await Portal(bus, "GlobalShortcuts").is_offered():
        return Finding("hotkey", "ok", "From the GlobalShortcuts portal.")
    detail = "This desktop has no portal for hotkeys." if hotkey else "It is turned off."
    return Finding("hotkey", "absent", detail, f"In the desktop's settings, {BIND_COMMANDS}.")
