"""The script's entry. Commands that are bound to keys skip Typer, whose import alone would be felt."""

import sys

from quoth_desktop.remote import COMMANDS, send


def main() -> None:
    if len(sys.argv) == 2 and sys.argv[1] in COMMANDS:
        sys.exit(send(sys.argv[1]))
    from quoth_cli.main import main

    main()
