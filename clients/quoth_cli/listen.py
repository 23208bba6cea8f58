"""`quoth listen`: the microphone, as text in the terminal."""

import signal
import sys
from contextlib import nullcontext

from rich.console import Console
from rich.live import Live
from rich.text import Text

from quoth_client import Client, Error, Final, Level, Partial


def listen(language: str | None, prompt: str | None) -> int:
    """Returns the exit status."""
    console = Console(force_terminal=sys.stdout.isatty())
    hint, status = Text("Listening. Ctrl-C ends.", "dim"), 0
    display = Live(console=console, auto_refresh=False, transient=True) if console.is_terminal else nullcontext()
    with Client() as client, display as live:
        # The first Ctrl-C keeps the last words, and the second does not wait for them.
        endings = iter([client.stop])
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: next(endings, client.cancel)())
        for event in client.listen(mode="continuous", language=language, prompt=prompt):
            shown = hint
            match event:
                case Partial(stable=stable, tentative=tentative):
                    shown = Text.assemble(stable.lstrip(), (tentative if stable else tentative.lstrip(), "dim"))
                case Final(text=text) if text.strip():
                    if live:
                        live.update(hint)
                    print(text.strip(), flush=True)
                case Error(message=message):
                    print(message, file=sys.stderr)
                    status = 1
                case Level():
                    continue
            if live:
                live.update(shown, refresh=True)
    return status
