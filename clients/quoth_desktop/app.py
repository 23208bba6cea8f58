"""`quoth desktop`: joins the hotkey, the daemon and the ways of typing."""

import asyncio
import signal
from contextlib import suppress

import anyio
from dbus_fast.aio import MessageBus

from quoth.errors import QuothError
from quoth.session import is_wayland
from quoth.settings import load_settings
from quoth_desktop.bus import session_bus
from quoth_desktop.control import control_socket, receive_commands
from quoth_desktop.detect import open_screen
from quoth_desktop.dictation import Dictation
from quoth_desktop.hotkey import Gesture, Hotkey, parse_hotkey
from quoth_desktop.notices import Notices
from quoth_desktop.shortcuts import watch_shortcut
from quoth_desktop.x11.hotkey import watch_key


def run_desktop() -> None:
    anyio.run(_run, parse_hotkey(load_settings().hotkey))


async def _run(hotkey: Hotkey | None) -> None:
    with control_socket() as listener, anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as signals:
        async with session_bus() as bus, anyio.create_task_group() as tasks:
            screen = await open_screen(bus, tasks)
            notices = Notices(bus)
            dictation = Dictation(bus, screen, notices)
            tasks.start_soon(notices.run)
            tasks.start_soon(dictation.run)
            tasks.start_soon(dictation.delivery.run)
            tasks.start_soon(receive_commands, listener, dictation.obey)
            tasks.start_soon(_exit_with, bus)
            for service in screen.services:
                tasks.start_soon(service)
            if hotkey:
                tasks.start_soon(_watch_hotkey, bus, hotkey, Gesture(dictation.obey), notices)
            await anext(signals)
            tasks.cancel_scope.cancel()


async def _watch_hotkey(bus: MessageBus, hotkey: Hotkey, gesture: Gesture, notices: Notices) -> None:
    """The commands still work without it."""
    try:
        await (watch_shortcut(bus, hotkey, gesture) if is_wayland() else watch_key(hotkey, gesture))
    except QuothError as error:
        if error.code != "no_hotkey":
            raise
        notices.problem("No hotkey", error.message)


async def _exit_with(bus: MessageBus) -> None:
    with suppress(Exception):
        await asyncio.shield(bus.wait_for_disconnect())
    raise QuothError("no_bus", "The session bus has gone.")
