"""`quoth listen`: the microphone, as text in the terminal."""

import json
import signal
import sys
from contextlib import nullcontext
from typing import Any

import anyio
from rich.console import Console
from rich.live import Live
from rich.text import Text
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus

from quoth_cli.connection import UNREACHABLE, WRONG_TOKEN, authorization, daemon_address


def listen(language: str | None, prompt: str | None) -> int:
    """Returns the exit status."""
    start = {
        "type": "start",
        "source": "microphone",
        "mode": "continuous",
        "language": language,
        "prompt": prompt,
    }
    try:
        return anyio.run(_listen, start)
    except* InvalidStatus:
        raise WRONG_TOKEN from None
    except* BrokenPipeError:
        raise SystemExit(0) from None
    except* (ConnectionClosed, OSError):
        raise UNREACHABLE from None


async def _listen(start: dict[str, Any]) -> int:
    url = daemon_address().replace("http", "ws", 1) + "/v1/stream"
    async with (
        connect(url, additional_headers=authorization(), proxy=None) as socket,
        anyio.create_task_group() as tasks,
    ):
        tasks.start_soon(_stop_on_signal, socket)
        await socket.send(json.dumps(start))
        status = await _show_events(socket)
        tasks.cancel_scope.cancel()
    return status


async def _stop_on_signal(socket: ClientConnection) -> None:
    """The first Ctrl-C keeps the last words, and the second does not wait for them."""
    with anyio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
        for kind in ("stop", "cancel"):
            await anext(signals)
            await socket.send(json.dumps({"type": kind}))


async def _show_events(socket: ClientConnection) -> int:
    console = Console(force_terminal=sys.stdout.isatty())
    hint = Text("Listening. Ctrl-C ends.", "dim")
    status = 0
    with Live(console=console, auto_refresh=False, transient=True) if console.is_terminal else nullcontext() as live:
        while True:
            event, shown = json.loads(await socket.recv()), hint
            match event["type"]:
                case "partial":
                    shown = Text.assemble(event["stable"].lstrip(), (event["tentative"], "dim"))
                    if not event["stable"]:
                        shown = Text(event["tentative"].lstrip(), "dim")
                case "final" if text := event["text"].strip():
                    if live:
                        live.update(hint)
                    print(text, flush=True)
                case "error":
                    print(event["message"], file=sys.stderr)
                    status = 1
                    if not event["take"]:
                        return status
                case "done":
                    return status
                case "level":
                    continue
            if live:
                live.update(shown, refresh=True)
