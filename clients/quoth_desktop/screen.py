"""What a desktop offers for putting text into a window."""

import re
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from dataclasses import dataclass
from typing import Protocol

from quoth_desktop.wayland.input_method import InputMethod

# Returns once keys may be sent, and raises if the text must be held back instead.
Clearance = Callable[[], Awaitable[None]]


class Focus(Protocol):
    async def current(self) -> object:
        """Something that is equal whenever the same window has the focus."""


class Keyboard(Protocol):
    """A way of typing that works in any window, by sending keys."""

    @property
    def name(self) -> str: ...

    async def is_busy(self) -> bool:
        """Whether a key that the user holds would change the meaning of ours."""

    async def type(self, text: str, clearance: Clearance) -> None:
        """Awaits `clearance` before each burst of keys."""


@dataclass(frozen=True)
class Screen:
    focus: Focus | None
    input_method: InputMethod | None
    keyboard: Keyboard | None
    # What has to run beside the client for those to work.
    services: Sequence[Callable[[], Coroutine[None, None, None]]] = ()


def printable(text: str, line_breaks: bool = False) -> str:
    """With spaces for control characters, which a program could take for Enter, Tab or an escape sequence."""
    return re.sub(
        r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", lambda found: "\n" if line_breaks and found[0] == "\n" else " ", text
    )
