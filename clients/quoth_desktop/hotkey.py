"""The hotkey: how it is written in the settings, and what its presses and releases mean."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from Xlib import XK

from quoth.errors import QuothError

# A press shorter than this leaves the take running, hands-free.
TAP_SECONDS = 0.3
# Longer than any delay before auto-repeat: a press after such a gap is a new one, whose release was lost.
REPEAT_SECONDS = 1.2

_MODIFIERS = {"ctrl": "CTRL", "control": "CTRL", "shift": "SHIFT", "alt": "ALT"} | dict.fromkeys(
    ("super", "meta", "logo", "win"), "LOGO"
)


@dataclass(frozen=True)
class Hotkey:
    text: str
    modifiers: tuple[str, ...]  # as the XDG shortcuts specification names them
    key: str  # the name of a keysym


def parse_hotkey(text: str) -> Hotkey | None:
    if text.lower() == "none":
        return None
    XK.load_keysym_group("xf86")
    *modifiers, key = (part.strip() for part in text.split("+"))
    names = {name[3:].replace("XF86_", "XF86").lower(): name[3:] for name in sorted(vars(XK)) if name[:3] == "XK_"}
    if key.lower() not in names or not all(modifier.lower() in _MODIFIERS for modifier in modifiers):
        raise QuothError(
            "bad_setting", f"The hotkey '{text}' is not understood; write it like Super+X, Ctrl+Alt+Space, F9 or none."
        )
    return Hotkey(text, tuple(_MODIFIERS[modifier.lower()] for modifier in modifiers), names[key.lower()])


class Gesture:
    """Turns a key's presses and releases into commands. Times are in seconds."""

    def __init__(self, obey: Callable[[str], None]) -> None:
        self._obey = obey
        self._pressed_at: float | None = None
        self._repeated_at = -math.inf

    def press(self, now: float) -> None:
        if self._pressed_at is None or now - self._repeated_at > REPEAT_SECONDS:
            self._pressed_at = now
            self._obey("press")
        self._repeated_at = now

    def release(self, now: float) -> None:
        if self._pressed_at is not None:
            self._obey("tap" if now - self._pressed_at < TAP_SECONDS else "stop")
        self._pressed_at = None
