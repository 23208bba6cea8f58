"""A stand-in for the daemon that says exactly what it is told to, and when. The Shell and windows stay real."""

import time
from typing import Any

from dbus_fast import Message, MessageType, Variant

from bench.desktop import wait_for
from bench.drivers import NAME, PATH
from bench.gnome_shell import SHORTCUT, Gnome

LONGER_THAN_A_TAP = 0.32


class Script:
    def __init__(self, gnome: Gnome) -> None:
        self.calls: list[str] = []
        self.options: dict[str, str] = {}
        self.take = 0
        self._gnome = gnome
        self._client = ""
        self._bus = gnome.connect()
        self._bus.add_message_handler(self._answer)
        gnome.portal.call(self._bus.request_name, NAME)
        wait_for(lambda: self._client)

    def close(self) -> None:
        self._gnome.portal.call(self._bus.release_name, NAME)

    def expect(self, *calls: str) -> None:
        """Wait until these are the calls that were made since the last time."""
        wait_for(lambda: len(self.calls) >= len(calls))
        made, self.calls = self.calls, []
        if made != list(calls):
            raise AssertionError(f"Expected {calls}, got {made}")

    def hold(self, *keys: int) -> None:
        """Press the shortcut, and keep it down for longer than a tap."""
        self._gnome.press(*keys or SHORTCUT)
        self.expect("Start")
        time.sleep(LONGER_THAN_A_TAP)

    def let_go(self, *keys: int) -> None:
        self._gnome.release(*keys or reversed(SHORTCUT))
        self.expect("Stop")

    def dictate(self, text: str) -> None:
        self.hold()
        self.let_go()
        self.finish(text)

    def partial(self, text: str) -> None:
        self.emit("Partial", "uss", 0, "", text)

    def final(self, text: str) -> None:
        self.emit("Final", "ussdd", 0, text, "en", 0.0, 1.0)

    def finish(self, text: str) -> float:
        """Returns the time just before the final was sent."""
        began = time.monotonic()
        self.final(text)
        self.emit("Done", "s", text)
        return began

    def emit(self, member: str, signature: str = "", *body: Any) -> None:
        self._gnome.portal.call(self._bus.send, self._signal(member, signature, *body))

    def _signal(self, member: str, signature: str = "", *body: Any) -> Message:
        kind = MessageType.SIGNAL
        return Message(self._client, PATH, NAME, member, kind, signature="u" + signature, body=[self.take, *body])

    def _answer(self, call: Message) -> Message | bool:
        if call.message_type is not MessageType.METHOD_CALL:
            return False
        self._client = call.sender
        if call.member == "Get":
            return Message.new_method_return(call, "v", [Variant("s", "idle")])
        if call.member == "Start":
            self.take += 1
            self.options = {name: value.value for name, value in call.body[0].items()}
            self._bus.send(Message.new_method_return(call, "u", [self.take]))
            self._bus.send(self._signal("Listening"))
        else:
            self._bus.send(Message.new_method_return(call))
        if call.member != "Watch":
            self.calls.append(str(call.member))
        return True
