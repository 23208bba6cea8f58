"""Typing on a keyboard of our own, whose layout is made for each text. The user's layout is never touched."""

import os
import time

import anyio

from quoth_desktop.keys import assign_keys, bursts
from quoth_desktop.screen import Clearance
from quoth_desktop.wayland.protocols import VIRTUAL_KEYBOARDS
from quoth_desktop.wayland.wire import Proxy, Wayland

# Only the evdev codes of digits, letters and punctuation: Chromium takes the Backspace key for Backspace whatever the
# layout says, and likewise Tab, Enter and the rest.
PRINTING_KEYS = [*range(2, 14), *range(16, 28), *range(30, 42), *range(43, 54)]
SPACE = {" ": 57}
XKB_OFFSET = 8
XKB_TEXT_FORMAT = 1
BURST_SECONDS = 0.005
# Xwayland's windows fetch a layout only when they get to its keys, so it has to stay for a moment.
LAYOUT_SECONDS = 0.1


class VirtualKeyboard:
    name = "the virtual keyboard"

    def __init__(self, wayland: Wayland) -> None:
        self._wayland = wayland
        self._manager = wayland.bind(VIRTUAL_KEYBOARDS)

    async def is_busy(self) -> bool:
        """Modifiers belong to a keyboard, and ours has none."""
        return False

    async def type(self, text: str, clearance: Clearance) -> None:
        await clearance()
        keyboard = self._manager.send("create_virtual_keyboard", self._wayland.seat)
        try:
            for run, assigned in assign_keys(text, PRINTING_KEYS, SPACE):
                keys = assigned | SPACE
                _set_layout(keyboard, keys)
                for burst in bursts(run):
                    await clearance()
                    keyboard.send("modifiers", 0, 0, 0, 0)
                    now = int(time.monotonic() * 1000) & 0xFFFFFFFF
                    for character in burst:
                        keyboard.send("key", now, keys[character], 1).send("key", now, keys[character], 0)
                    await self._wayland.roundtrip()
                    await anyio.sleep(BURST_SECONDS)
                await anyio.sleep(LAYOUT_SECONDS)
        finally:
            keyboard.send("destroy")
            self._wayland.flush()


def _set_layout(keyboard: Proxy, keys: dict[str, int]) -> None:
    codes = "".join(f"<K{key}> = {key + XKB_OFFSET};" for key in keys.values())
    symbols = "".join(f"key <K{key}> {{[U{ord(character):04X}]}};" for character, key in keys.items())
    keymap = (
        f'xkb_keymap {{ xkb_keycodes "quoth" {{ minimum = 8; maximum = 255; {codes} }};'
        'xkb_types "quoth" { include "complete" }; xkb_compatibility "quoth" { include "complete" };'
        f'xkb_symbols "quoth" {{ {symbols} }}; }};\0'
    ).encode()
    with os.fdopen(os.memfd_create("keymap"), "wb", buffering=0) as memory:
        memory.write(keymap)
        keyboard.send("keymap", XKB_TEXT_FORMAT, memory.fileno(), len(keymap))
