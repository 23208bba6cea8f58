"""Follows the focused window on sway, Hyprland and their relatives."""

from functools import partial

from quoth_desktop.wayland.protocols import TOPLEVELS
from quoth_desktop.wayland.wire import Proxy, Wayland

ACTIVATED = 2


class ToplevelFocus:
    def __init__(self, wayland: Wayland) -> None:
        self._wayland = wayland
        self._active: set[Proxy] = set()
        wayland.bind(TOPLEVELS).on["toplevel"] = self._on_window

    async def current(self) -> object:
        await self._wayland.roundtrip()
        return frozenset(self._active)

    def _on_window(self, window: Proxy) -> None:
        window.on = {"state": partial(self._on_state, window), "closed": partial(self._on_closed, window)}

    def _on_state(self, window: Proxy, states: bytes) -> None:
        if ACTIVATED in memoryview(states).cast("I"):
            self._active.add(window)
        else:
            self._active.discard(window)

    def _on_closed(self, window: Proxy) -> None:
        self._active.discard(window)
        window.send("destroy")
