"""Opens the page in the user's browser, already authorised."""

import os
import webbrowser

from quoth.errors import QuothError
from quoth_client.connection import daemon_address, get


def open_page() -> None:
    # Not a file with the token in it, which Snap and Flatpak browsers could not read.
    link = f"{daemon_address()}/#ticket={get('/v1/ticket')['ticket']}"
    os.environ.pop("QUOTH_TOKEN", None)  # the browser and all that it starts would inherit it
    print(f"Opening {link}", flush=True)
    if not webbrowser.open(link):
        raise QuothError("no_browser", "No browser could be started; open that link yourself within five minutes.")
