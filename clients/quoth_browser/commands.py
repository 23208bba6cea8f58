"""The `quoth open` command."""

import os

import typer

from quoth.errors import QuothError

commands = typer.Typer(rich_markup_mode=None)


@commands.command("open")
def open_page() -> None:
    """Open the dictation pad in a browser."""
    import webbrowser

    from quoth_browser.ticket import fetch_ticket
    from quoth_cli.connection import daemon_address

    address = daemon_address()
    # Not a file with the token in it, which Snap and Flatpak browsers could not read.
    link = f"{address}/#ticket={fetch_ticket(address)}"
    os.environ.pop("QUOTH_TOKEN", None)  # the browser and all that it starts would inherit it
    print(f"Opening {link}", flush=True)
    if not webbrowser.open(link):
        raise QuothError("no_browser", "No browser could be started; open that link yourself within five minutes.")
