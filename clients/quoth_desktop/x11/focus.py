"""The focused window on X11."""

from contextlib import suppress
from typing import Any

import anyio
from Xlib import X
from Xlib.display import Display
from Xlib.error import XError
from Xlib.protocol.event import ClientMessage

from quoth_desktop.x11.display import next_event

PING_SECONDS = 5
# The wait for a window that cannot say when it has caught up.
GUESS_SECONDS = 0.5


class X11Focus:
    def __init__(self, display: Display) -> None:
        self._display = display
        self._root = display.screen().root

    async def current(self) -> object:
        window = self._window()
        return window.id if window else None

    async def catch_up(self) -> None:
        """Wait until the window has handled the keys so far. It answers a ping, by way of the root, in its turn."""
        protocols, ping = self._display.get_atom("WM_PROTOCOLS"), self._display.get_atom("_NET_WM_PING")
        window, answers = self._window(), False
        with suppress(XError):
            answers = bool(window) and ping in window.get_wm_protocols()
        if not answers:
            await anyio.sleep(GUESS_SECONDS)
            return
        self._root.change_attributes(event_mask=X.SubstructureNotifyMask)
        message = ClientMessage(window=window, client_type=protocols, data=(32, [ping, X.CurrentTime, window.id, 0, 0]))
        window.send_event(message, onerror=lambda *_: True)
        with anyio.move_on_after(PING_SECONDS):
            while True:
                event = await next_event(self._display)
                if event.type == X.ClientMessage and list(event.data[1][:3]) == [ping, X.CurrentTime, window.id]:
                    break
        self._root.change_attributes(event_mask=X.NoEventMask)

    def _window(self) -> Any:
        """The application's own window: toolkits give the focus to a child of it."""
        window = self._display.get_input_focus().focus
        if window == X.PointerRoot:
            window = self._root.query_pointer().child
        with suppress(XError):
            while not isinstance(window, int) and window != self._root:
                parent = window.query_tree().parent
                if parent == self._root or window.get_wm_state():
                    return window
                window = parent
        return None
