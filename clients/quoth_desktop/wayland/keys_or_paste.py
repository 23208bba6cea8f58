"""The virtual keyboard, with the clipboard for the rare text that keys cannot carry."""

from dataclasses import dataclass

from quoth_desktop.screen import Clearance, Keyboard


@dataclass(frozen=True)
class KeysOrPaste:
    """On Wayland, Chromium cuts a key's character to 16 bits, which turns an emoji into rubbish."""

    keys: Keyboard
    paste: Keyboard

    @property
    def name(self) -> str:
        return self.keys.name

    async def is_busy(self) -> bool:
        return await self.keys.is_busy()

    async def type(self, text: str, clearance: Clearance) -> None:
        await (self.paste if max(text) > "\uffff" else self.keys).type(text, clearance)
