"""Receives `quoth start`, `stop`, `toggle` and `cancel`."""

import os
import signal
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import anyio
from filelock import FileLock, Timeout

from quoth.errors import QuothError
from quoth_desktop.remote import COMMANDS, TIMEOUT_SECONDS, send, socket_path


def is_running() -> bool:
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as probe:
        return probe.connect_ex(socket_path()) == 0


def quit_running() -> None:
    """Ends the running client, if there is one, and waits until it has gone."""
    if is_running():
        send("quit")
        with suppress(Timeout), FileLock(Path(socket_path()).with_suffix(".lock"), timeout=TIMEOUT_SECONDS):
            pass


@contextmanager
def control_socket() -> Iterator[socket.socket]:
    path = Path(socket_path())
    path.parent.mkdir(0o700, exist_ok=True)
    try:
        lock = FileLock(path.with_suffix(".lock")).acquire(blocking=False)
    except Timeout:
        raise QuothError("running", "`quoth desktop` is already running in this session.") from None
    with lock, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        path.unlink(missing_ok=True)
        listener.bind(str(path))
        path.chmod(0o600)
        yield listener


async def receive_commands(listener: socket.socket, obey: Callable[[str], None]) -> None:
    """Each command is a process of its own, so the stop of a quick tap can arrive before its start.

    A start that was already launched when a stop arrived is dropped: nothing would ever end it.
    """
    stopped_at = 0
    while True:
        await anyio.wait_readable(listener)
        command, _, launched = listener.recv(64).decode("ascii", "replace").partition(" ")
        if command == "quit":
            signal.raise_signal(signal.SIGTERM)
        if command not in COMMANDS or not launched.isdigit():
            continue
        if command in ("stop", "cancel"):
            stopped_at = int(time.clock_gettime(time.CLOCK_BOOTTIME) * os.sysconf("SC_CLK_TCK"))
        if command != "start" or int(launched) >= stopped_at:
            obey(command)
