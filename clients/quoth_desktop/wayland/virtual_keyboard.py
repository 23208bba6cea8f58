"""Typing on a keyboard of our own, whose layout is made for each text. The user's layout is never touched."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager

import anyio

from quoth_desktop.keys import INSERT, PRINTING_KEYS, SHIFT, SPACE_BAR, XKB_OFFSET, assign_keys, bursts
from quoth_desktop.screen import Clearance
from quoth_desktop.wayland.protocols import VIRTUAL_KEYBOARDS
from quoth_desktop.wayland.wire import Proxy, Wayland

SPACE = {" ": SPACE_BAR}
SHIFT_MASK = 1
XKB_TEXT_FORMAT = 1
BURST_SECONDS = 0.005
# Xwayland's windows fetch a layout only when they get to its keys, so it has to stay for a moment.
LAYOUT_SECONDS = 0.25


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
        with self._keyboard() as keyboard:
            for run, assigned in assign_keys(text, PRINTING_KEYS, SPACE):
                keys = assigned | SPACE
                _set_layout(keyboard, {key: f"U{ord(character):04X}" for character, key in keys.items()})
                for burst in bursts(run):
                    await clearance()
                    await self._tap(keyboard, [keys[character] for character in burst])
                await anyio.sleep(LAYOUT_SECONDS)

    async def press_paste(self) -> None:
        with self._keyboard() as keyboard:
            _set_layout(keyboard, {INSERT: "Insert", SHIFT: "Shift_L"})
            await self._tap(keyboard, [INSERT], SHIFT_MASK)
            await anyio.sleep(LAYOUT_SECONDS)

    @contextmanager
    def _keyboard(self) -> Iterator[Proxy]:
        keyboard = self._manager.send("create_virtual_keyboard", self._wayland.seat)
        try:
            yield keyboard
        finally:
            keyboard.send("destroy")
            self._wayland.flush()

    async def _tap(self, keyboard: Proxy, keys: list[int], modifiers: int = 0) -> None:
        now = int(time.monotonic() * 1000) & 0xFFFFFFFF
        keyboard.send("modifiers", modifiers, 0, 0, 0)
        for key in keys:
            keyboard.send("key", now, key, 1).send("key", now, key, 0)
        keyboard.send("modifiers", 0, 0, 0, 0)
        await self._wayland.roundtrip()
        await anyio.sleep(BURST_SECONDS)


def _set_layout(keyboard: Proxy, keysyms: dict[int, str]) -> None:
    # GTK 3 leaves a layout's highest code out of its shortcuts, so that one is a spare.
    codes = "".join(f"<K{key}> = {key + XKB_OFFSET};" for key in [*keysyms, max(keysyms) + 1])
    symbols = "".join(f"key <K{key}> {{[{keysym}]}};" for key, keysym in keysyms.items())
    if SHIFT in keysyms:
        symbols += f"modifier_map Shift {{<K{SHIFT}>}};"
    keymap = (
        f'xkb_keymap {{ xkb_keycodes "quoth" {{ minimum = 8; maximum = 255; {codes} }};'
        'xkb_types "quoth" { include "complete" }; xkb_compatibility "quoth" { include "complete" };'
        f'xkb_symbols "quoth" {{ {symbols} }}; }};\0'
    ).encode()
    # It has no name. Some builds of Python lack memfd_create.
    with tempfile.TemporaryFile(buffering=0, dir="/dev/shm") as memory:
        memory.write(keymap)
        keyboard.send("keymap", XKB_TEXT_FORMAT, memory.fileno(), len(keymap))
