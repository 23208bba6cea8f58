"""Chooses the ways of typing by what the desktop offers, not by its name."""

from anyio.abc import TaskGroup
from dbus_fast.aio import MessageBus

from quoth.errors import QuothError
from quoth.session import is_graphical, is_wayland
from quoth_desktop.kde.focus import KWinFocus
from quoth_desktop.kde.keys import PortalKeys
from quoth_desktop.screen import Focus, Keyboard, Screen
from quoth_desktop.wayland import protocols
from quoth_desktop.wayland.clipboard import Clipboard
from quoth_desktop.wayland.focus import ToplevelFocus
from quoth_desktop.wayland.input_method import InputMethod
from quoth_desktop.wayland.keys_or_paste import KeysOrPaste
from quoth_desktop.wayland.virtual_keyboard import VirtualKeyboard
from quoth_desktop.wayland.wire import Wayland
from quoth_desktop.x11.display import open_display
from quoth_desktop.x11.focus import X11Focus
from quoth_desktop.x11.keyboard import X11Keyboard


async def open_screen(bus: MessageBus, tasks: TaskGroup) -> Screen:
    """Only looks: nothing is asked of the user, and nothing on the desktop changes."""
    if is_wayland():
        return await _open_wayland(bus, await Wayland.connect(tasks), tasks)
    if is_graphical():
        focus = X11Focus(display := open_display())
        return Screen(focus, None, X11Keyboard(display, focus))
    raise QuothError("no_display", "Neither WAYLAND_DISPLAY nor DISPLAY is set; run this inside a graphical session.")


async def _open_wayland(bus: MessageBus, wayland: Wayland, tasks: TaskGroup) -> Screen:
    services = []
    focus: Focus | None = None
    if wayland.offers(protocols.TOPLEVELS):
        focus = ToplevelFocus(wayland)
    elif await (kwin := KWinFocus(bus)).scripting.is_running():
        focus = kwin
        services.append(kwin.run)

    keyboard: Keyboard | None = None
    if wayland.offers(protocols.VIRTUAL_KEYBOARDS):
        keyboard = virtual = VirtualKeyboard(wayland)
        if Clipboard.is_offered(wayland):
            keyboard = KeysOrPaste(virtual, Clipboard(wayland, virtual, tasks))
    elif Clipboard.is_offered(wayland) and await (keys := PortalKeys(bus)).portal.is_offered():
        keyboard = Clipboard(wayland, keys, tasks)
        services.append(keys.run)

    input_method = InputMethod(wayland) if wayland.offers(protocols.INPUT_METHODS) else None
    if not (input_method or keyboard):
        fix = "on KDE install xdg-desktop-portal-kde, and on GNOME use the extension that `quoth setup` installs"
        raise QuothError("no_typing", f"This compositor offers no way to type; {fix}.")
    return Screen(focus, input_method, keyboard, services)
