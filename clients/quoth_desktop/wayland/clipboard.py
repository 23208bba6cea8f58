"""Typing by paste, the last resort: the text is marked as secret, and the clipboard is put back."""

from typing import Protocol

import anyio
from anyio.abc import TaskGroup

from quoth.errors import QuothError
from quoth_desktop.screen import Clearance
from quoth_desktop.wayland.protocols import DATA_CONTROLS
from quoth_desktop.wayland.selection import KINDS, Selections
from quoth_desktop.wayland.wire import Wayland

TEXT_TYPES = "text/plain;charset=utf-8", "text/plain", "UTF8_STRING"
# Clipboard managers keep no history of what carries this.
SECRET = {"x-kde-passwordManagerHint": b"secret"}
SAVE_SECONDS = 3
PASTE_SECONDS = 5
# A window may read more than once, and some read as soon as the clipboard changes.
LINGER_SECONDS = 0.3


class PasteKeys(Protocol):
    async def is_busy(self) -> bool: ...
    async def press_paste(self) -> None: ...


class Clipboard:
    """Shift+Insert pastes under every layout, but in most terminals from the primary selection, so both are set."""

    name = "the clipboard"

    def __init__(self, wayland: Wayland, keys: PasteKeys, tasks: TaskGroup) -> None:
        self._wayland = wayland
        self._keys = keys
        self._selections = Selections(wayland, tasks)

    @staticmethod
    def is_offered(wayland: Wayland) -> bool:
        return any(wayland.offers(*offer) for offer in DATA_CONTROLS.items())

    async def is_busy(self) -> bool:
        return await self._keys.is_busy()

    async def type(self, text: str, clearance: Clearance) -> None:
        await clearance()
        with anyio.move_on_after(SAVE_SECONDS) as saving:
            saved = {kind: await self._selections.read(kind) for kind in KINDS}
        if saving.cancelled_caught:
            raise QuothError("clipboard", "What is on the clipboard could not be saved; copy something else.")
        read = anyio.Event()
        content = dict.fromkeys(TEXT_TYPES, text.encode()) | SECRET
        sources = {
            kind: self._selections.write(kind, content, lambda mime_type: None if mime_type in SECRET else read.set())
            for kind in KINDS
        }
        try:
            await self._wayland.roundtrip()
            await clearance()
            await self._keys.press_paste()
            with anyio.move_on_after(PASTE_SECONDS):
                await read.wait()
            if not read.is_set():
                raise QuothError("not_pasted", "The window did not paste.")
            await anyio.sleep(LINGER_SECONDS)
        finally:
            for kind, source in sources.items():
                if self._selections.still_holds(source):  # else the user has copied something newer
                    self._selections.write(kind, saved[kind])
            self._wayland.flush()
