"""The hotkey from a key grab."""

import time
from itertools import product

import anyio
from Xlib import XK, X
from Xlib.display import Display
from Xlib.error import BadAccess, CatchError, ConnectionClosedError

from quoth.errors import QuothError
from quoth_desktop.hotkey import Gesture, Hotkey
from quoth_desktop.x11.display import next_event, open_display, pressed_keys

MASKS = {"SHIFT": X.ShiftMask, "CTRL": X.ControlMask, "ALT": X.Mod1Mask, "LOGO": X.Mod4Mask}
# A grab names its modifiers exactly, so there is one for each state of Caps Lock and Num Lock.
LOCKS = [caps | num for caps, num in product((0, X.LockMask), (0, X.Mod2Mask))]
POLL_SECONDS = 0.01


async def watch_key(hotkey: Hotkey, gesture: Gesture) -> None:
    display = open_display()
    try:
        key = _grab(display, hotkey, 0)
        if not key:
            raise QuothError("no_hotkey", f"This layout has no key for {hotkey.text}; change the `hotkey` setting.")
        print(f"Hold {hotkey.text} and speak, or tap it to go hands-free.", flush=True)
        while True:
            event = await next_event(display)
            if event.type == X.MappingNotify:
                display.refresh_keyboard_mapping(event)
            elif event.type == X.KeyPress and event.detail == key:
                await _follow_press(display, key, gesture)
            key = _grab(display, hotkey, key)
    except ConnectionClosedError:
        raise QuothError("no_display", "The X server has gone.") from None


async def _follow_press(display: Display, key: int, gesture: Gesture) -> None:
    """The key's state is asked for, since auto-repeat sends releases that are not real."""
    gesture.press(time.monotonic())
    while key in pressed_keys(display):  # noqa: ASYNC110
        await anyio.sleep(POLL_SECONDS)
    gesture.release(time.monotonic())
    while display.pending_events():
        if (event := display.next_event()).type == X.MappingNotify:
            display.refresh_keyboard_mapping(event)


def _grab(display: Display, hotkey: Hotkey, old: int) -> int:
    """Returns the key's code, which moves with the layout. Under a layout without the key it stays where it was."""
    key: int = display.keysym_to_keycode(XK.string_to_keysym(hotkey.key)) or old
    if key != old:
        root, refusal = display.screen().root, CatchError(BadAccess)
        root.ungrab_key(X.AnyKey, X.AnyModifier)
        modifiers = sum({MASKS[name] for name in hotkey.modifiers})
        for locks in LOCKS:
            root.grab_key(key, modifiers | locks, False, X.GrabModeAsync, X.GrabModeAsync, onerror=refusal)
        display.sync()
        if refusal.get_error():
            display.close()
            raise QuothError("no_hotkey", f"Another program has taken {hotkey.text}; change the `hotkey` setting.")
    return key
