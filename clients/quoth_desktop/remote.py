"""Sends a command to the running `quoth desktop`. A key press waits for this, so it imports next to nothing."""

import os
import socket
import sys

COMMANDS = {
    "start": "Start dictating into the focused window.",
    "stop": "Stop dictating, and type what was said.",
    "toggle": "Start hands-free dictation, or stop dictating.",
    "cancel": "Stop dictating, and type nothing more.",
}
TIMEOUT_SECONDS = 5


def socket_path() -> str:
    return f"{os.environ.get('XDG_RUNTIME_DIR') or f'/run/user/{os.getuid()}'}/quoth/desktop"


def send(command: str) -> int:
    """Returns the exit status."""
    try:
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as connection:
            connection.settimeout(TIMEOUT_SECONDS)
            connection.sendto(f"{command} {_launch_tick()}".encode(), socket_path())
    except TimeoutError:
        print("`quoth desktop` does not answer; restart it.", file=sys.stderr)
    except OSError:
        print("The desktop client is not running; start it with `quoth desktop`.", file=sys.stderr)
    else:
        return 0
    return 1


def _launch_tick() -> int:
    """When this process was forked, in clock ticks since boot: the nearest that we get to the key's own time."""
    with open("/proc/self/stat", "rb") as stat:  # noqa: PTH123 (pathlib is slow to import)
        return int(stat.read().rpartition(b")")[2].split()[19])
