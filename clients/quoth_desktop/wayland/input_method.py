"""Typing as an input method: no keys, partials shown in the field, and the text around the cursor."""

import time
from dataclasses import dataclass, replace

import anyio

from quoth.errors import QuothError
from quoth_desktop.wayland.protocols import INPUT_METHODS
from quoth_desktop.wayland.wire import Proxy, Wayland

# How long the microphone waits for a window to describe its field. One that has no field never answers.
FIELD_SECONDS = 0.1
# A window's answer comes in several parts; it is taken to be over after this much silence.
QUIET_SECONDS = 0.015
MAX_CHARACTERS = 900  # a message holds 4,000 bytes

MULTILINE_HINT = 0x200
PASSWORD, PIN, TERMINAL = 8, 9, 13


@dataclass(frozen=True, repr=False)
class Field:
    before: str | None = None
    after: str = ""
    hints: int = 0
    purpose: int = 0

    @property
    def is_secret(self) -> bool:
        return self.purpose in (PASSWORD, PIN)

    @property
    def takes_line_breaks(self) -> bool:
        return bool(self.hints & MULTILINE_HINT) and self.purpose != TERMINAL


class InputMethod:
    """A seat has room for one input method, so ours exists only during takes, and yields to the user's own."""

    name = "the input method"

    def __init__(self, wayland: Wayland) -> None:
        self.field: Field | None = None
        self._wayland = wayland
        self._manager = wayland.bind(INPUT_METHODS)
        self._proxy: Proxy | None = None
        self._pending: Field | None = None
        self._serial = 0
        self._preedit = ""
        self._active_at = 0.0

    async def open(self) -> None:
        if self._proxy:
            return
        self._proxy = self._manager.send("get_input_method", self._wayland.seat)
        self._proxy.on = {
            "activate": lambda: setattr(self, "_pending", Field()),
            "deactivate": lambda: setattr(self, "_pending", None),
            "surrounding_text": self._on_surrounding_text,
            "content_type": self._on_content_type,
            "done": self._on_done,
            "unavailable": self.close,
        }
        await self._wayland.roundtrip()
        with anyio.move_on_after(FIELD_SECONDS):
            while self._proxy and not self.field:  # noqa: ASYNC110 (either of two events ends it)
                await anyio.sleep(0.002)
        await self._settle()

    def close(self) -> None:
        if self._proxy:
            self._proxy.send("destroy")
            self._wayland.flush()
        self._proxy, self.field, self._pending, self._serial, self._preedit = None, None, None, 0, ""

    async def show(self, text: str) -> None:
        if not self._proxy or not self.field or self.field.is_secret or text == self._preedit:
            return
        await self._settle()
        self._preedit, shown = text, text[-MAX_CHARACTERS:]
        end = len(shown.encode())
        await self._apply("set_preedit_string", shown, end, end)

    async def commit(self, text: str) -> None:
        for start in range(0, len(text), MAX_CHARACTERS):
            await self._settle()
            self._preedit = ""
            if not await self._apply("commit_string", text[start : start + MAX_CHARACTERS]):
                raise QuothError("field_changed", "The field changed just as the text was sent.")

    async def _settle(self) -> None:
        """A compositor may drop a request that crosses an update from the window, so let those pass first."""
        await anyio.sleep(max(0, self._active_at + QUIET_SECONDS - time.monotonic()))
        await self._wayland.roundtrip()

    async def _apply(self, request: str, *arguments: object) -> bool:
        """Whether the request met the state that it was meant for."""
        if not self._proxy or not self.field:
            return False
        sent, met = self._serial, []
        self._wayland.display.send("sync").on["done"] = lambda _: met.append(self._serial)
        self._proxy.send(request, *arguments).send("commit", sent)
        self._active_at = time.monotonic()
        await self._wayland.roundtrip()
        return met == [sent]

    def _on_surrounding_text(self, text: str, cursor: int, anchor: int) -> None:
        if self._pending:
            # The offsets count bytes, and what is selected is about to be replaced.
            parts = text.encode()[: min(cursor, anchor)], text.encode()[max(cursor, anchor) :]
            before, after = (part.decode(errors="ignore") for part in parts)
            self._pending = replace(self._pending, before=before, after=after)

    def _on_content_type(self, hints: int, purpose: int) -> None:
        if self._pending:
            self._pending = replace(self._pending, hints=hints, purpose=purpose)

    def _on_done(self) -> None:
        self.field = self._pending
        self._serial += 1
        self._active_at = time.monotonic()
