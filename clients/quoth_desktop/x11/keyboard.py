"""Typing with the XTEST extension. A character that the layout lacks borrows an unused key for a moment."""

from collections.abc import Sequence

import anyio
from Xlib import XK, X
from Xlib.display import Display

from quoth.errors import QuothError
from quoth_desktop.keys import PRINTING_KEYS, SPACE_BAR, XKB_OFFSET, assign_keys, bursts
from quoth_desktop.screen import Clearance
from quoth_desktop.x11.display import is_modifier_held
from quoth_desktop.x11.focus import X11Focus

UNICODE_KEYSYMS = 0x1000000
TEXT_KEYS = [key + XKB_OFFSET for key in (*PRINTING_KEYS, SPACE_BAR)]
GROUP_SHIFT = 13  # where a state mask holds the number of the active layout

Layout = dict[int, Sequence[int]]  # keysyms by key code


class X11Keyboard:
    name = "X11's XTEST extension"

    def __init__(self, display: Display, focus: X11Focus) -> None:
        if not display.has_extension("XTEST"):
            raise QuothError("no_typing", "The X server has no XTEST extension; turn it on in its configuration.")
        self._display = display
        self._focus = focus
        self._root = display.screen().root
        self._unmapped_window = self._root.create_window(0, 0, 1, 1, 0, 0, X.InputOnly)

    async def is_busy(self) -> bool:
        """A screen locker, a menu and a hotkey all take the keys by a grab, and leave the focus where it is."""
        # This grab can never succeed, but the refusal says whether someone else holds one.
        refusal = self._unmapped_window.grab_keyboard(False, X.GrabModeAsync, X.GrabModeAsync, X.CurrentTime)
        return refusal == X.AlreadyGrabbed or is_modifier_held(self._display)

    async def type(self, text: str, clearance: Clearance) -> None:
        await clearance()
        # Each keyboard has its own layout, and the server shows that of the last one used, so ours goes first.
        # The key that it presses is never lent, or a slow window would find a character on it.
        self._tap(*_unused(self._layout())[:1])
        layout, state = self._layout(), self._root.query_pointer().mask
        chords, unused = self._chords(layout, state >> GROUP_SHIFT & 3), _unused(layout)[1:]
        if not unused and not chords.keys() >= set(text):
            raise QuothError("no_keys", "The layout lacks a character, and has no unused key to lend it.")
        caps_lock = [key for key, symbols in layout.items() if state & X.LockMask and symbols[0] == XK.XK_Caps_Lock][:1]
        self._tap(*caps_lock)
        try:
            for run, borrowed in assign_keys(text, unused, chords):
                await self._type_run(run, chords, borrowed, clearance)
        finally:
            self._tap(*caps_lock)
            self._display.sync()
            while self._display.pending_events():
                self._display.next_event()

    async def _type_run(self, run: str, chords: dict[str, list[int]], borrowed: dict[str, int], go: Clearance) -> None:
        for character, key in borrowed.items():
            self._display.change_keyboard_mapping(key, [(_keysym(character),) * 2])
        try:
            for burst in bursts(run):
                await go()
                for character in burst:
                    self._tap(*chords.get(character) or [borrowed[character]])
                self._display.sync()
        finally:
            # A window looks a key up when it gets to it, not when it was pressed.
            if borrowed:
                with anyio.CancelScope(shield=True):
                    await self._focus.catch_up()
            for key in borrowed.values():
                self._display.change_keyboard_mapping(key, [(X.NoSymbol,) * 2])

    def _layout(self) -> Layout:
        first, last = self._display.display.info.min_keycode, self._display.display.info.max_keycode
        return dict(enumerate(self._display.get_keyboard_mapping(first, last - first + 1), first))

    def _chords(self, layout: Layout, group: int) -> dict[str, list[int]]:
        """The Latin-1 characters on plain and shifted keys. The core protocol shows only the first two layouts."""
        shift = self._display.get_modifier_mapping()[X.ShiftMapIndex][0]
        return {
            chr(symbol): [*modifiers, key]
            for level, modifiers in ((1, [shift]), (0, []))
            for key in TEXT_KEYS
            if group < 2 and 0 < (symbol := layout[key][2 * group + level]) <= 0xFF
        }

    def _tap(self, *keys: int) -> None:
        for key in keys:
            self._display.xtest_fake_input(X.KeyPress, key)
        for key in reversed(keys):
            self._display.xtest_fake_input(X.KeyRelease, key)


def _unused(layout: Layout) -> list[int]:
    """The lowest code stands for no key at all."""
    return [key for key, symbols in layout.items() if key > XKB_OFFSET and not any(symbols)]


def _keysym(character: str) -> int:
    return ord(character) if ord(character) <= 0xFF else UNICODE_KEYSYMS + ord(character)
