"""Opens the X display."""

from contextlib import redirect_stdout
from typing import Any

import anyio
from Xlib.display import Display
from Xlib.error import DisplayError

from quoth.errors import QuothError


def open_display() -> Display:
    try:
        with redirect_stdout(None):  # python-xlib prints warnings about an empty .Xauthority
            return Display()
    except (DisplayError, OSError, OverflowError):
        raise QuothError("no_display", "No X server answers at DISPLAY; run this inside its session.") from None


async def next_event(display: Display) -> Any:
    while not display.pending_events():
        await anyio.wait_readable(display.fileno())
    return display.next_event()


def pressed_keys(display: Display) -> set[int]:
    return {8 * index + bit for index, byte in enumerate(display.query_keymap()) for bit in range(8) if byte >> bit & 1}


def is_modifier_held(display: Display) -> bool:
    return not pressed_keys(display).isdisjoint(key for keys in display.get_modifier_mapping() for key in keys)
