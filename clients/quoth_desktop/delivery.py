"""Puts each take's text, in order, into the window where the take began, or holds it back."""

import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

import anyio

from quoth.errors import QuothError, explain
from quoth_desktop.screen import Screen, printable
from quoth_desktop.wayland.input_method import Field

POLL_SECONDS = 0.02
HELD_KEY_SECONDS = 30
PASSWORD = QuothError("password", "Quoth does not type into password fields.")


@dataclass(eq=False)
class Take:
    number: int = 0
    window: object = None
    hands_free: bool = False
    # Once set, no more of its text is typed: a gap in the middle would be worse than a missing end.
    withheld: bool = False


class Delivery:
    def __init__(self, screen: Screen, on_failure: Callable[[Take, QuothError], None]) -> None:
        self.takes: list[Take] = []  # those with text still to come, oldest first
        self.hotkey_held = False
        self._screen = screen
        self._on_failure = on_failure
        self._previous: Take | None = None
        self._send, self._jobs = anyio.create_memory_object_stream[tuple[Take, Callable[[], Awaitable[None]]]](math.inf)

    async def begin(self, take: Take) -> dict[str, str]:
        """Notes where the take's text belongs, and returns its `before` and `after` options."""
        overlaps = bool(self.takes)
        self.takes.append(take)
        take.window = await self._window()
        if self._screen.input_method:
            await self._screen.input_method.open()
        field, previous, self._previous = self._field, self._previous, take
        if field and field.is_secret:
            raise PASSWORD
        continues = previous and previous.window == take.window and not previous.withheld
        # While earlier text is on its way, the daemon knows better than the field what will precede this take.
        if field and field.before is not None and not (continues and overlaps):
            return {"before": field.before, "after": field.after}
        return {} if continues else {"before": ""}

    def preview(self, take: Take, text: str) -> None:
        self._send.send_nowait((take, partial(self._preview, take, text)))

    def insert(self, take: Take, text: str) -> None:
        self._send.send_nowait((take, partial(self._insert, take, text)))

    def end(self, take: Take) -> None:
        self._send.send_nowait((take, partial(self._end, take)))

    async def run(self) -> None:
        async for take, job in self._jobs:
            try:
                await job()
            except Exception as error:
                if not take.withheld:
                    take.withheld = True
                    self._on_failure(take, explain(error))

    @property
    def _field(self) -> Field | None:
        return self._screen.input_method.field if self._screen.input_method else None

    async def _window(self) -> object:
        return await self._screen.focus.current() if self._screen.focus else None

    async def _preview(self, take: Take, text: str) -> None:
        if self._screen.input_method:
            welcome = await self._window() == take.window and not take.withheld
            await self._screen.input_method.show(printable(text) if welcome else "")

    async def _insert(self, take: Take, text: str) -> None:
        if take.withheld or not text:
            return await self._preview(take, "")
        await self._check_target(take)
        if self._screen.input_method and (field := self._field):
            return await self._screen.input_method.commit(printable(text, field.takes_line_breaks))
        if not self._screen.keyboard:
            raise QuothError("no_field", "The focused window takes no text from an input method.")
        return await self._screen.keyboard.type(printable(text), partial(self._clearance, take))

    async def _end(self, take: Take) -> None:
        try:
            await self._preview(take, "")
        finally:
            self.takes.remove(take)
            if self._screen.input_method and not self.takes:
                self._screen.input_method.close()

    async def _check_target(self, take: Take) -> None:
        if await self._window() != take.window:
            raise QuothError("focus_moved", "The focus has moved.")
        if (field := self._field) and field.is_secret:
            raise PASSWORD
        if take.withheld:
            raise QuothError("cancelled", "The take was cancelled.")

    async def _clearance(self, take: Take) -> None:
        waited = 0.0
        while self.hotkey_held or (self._screen.keyboard and await self._screen.keyboard.is_busy()):
            waited = 0 if self.hotkey_held else waited + POLL_SECONDS
            if waited > HELD_KEY_SECONDS:
                raise QuothError("keyboard_busy", "A key is held down, or another program has taken the keyboard.")
            await anyio.sleep(POLL_SECONDS)
        await self._check_target(take)
