"""Asks the daemon for a ticket, which stands in for the token in the page's link."""

import json
import secrets
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

from quoth.access import proof_of, read_token
from quoth.errors import QuothError
from quoth_cli.connection import TIMEOUT_SECONDS, UNREACHABLE, authorization

UNPROVEN = QuothError(
    "unauthorized",
    "What listens on the daemon's port does not know your token; "
    "restart `quoth serve`, and give both the same QUOTH_TOKEN, or neither.",
)


def fetch_ticket(address: str) -> str:
    """Sends the token only once the listener has proved that it knows it: a daemon frees its port before it exits."""
    token, challenge = read_token(), secrets.token_hex(16)
    try:
        with closing(HTTPConnection(urlsplit(address).netloc, timeout=TIMEOUT_SECONDS)) as connection:
            connection.request("GET", f"/health?challenge={challenge}")
            connection.auto_open = False  # a second connection could reach a different listener
            if proof_of(token, connection.port, challenge).encode() not in connection.getresponse().read():
                raise UNPROVEN
            connection.request("GET", "/v1/ticket", headers=authorization())
            return str(json.load(connection.getresponse())["ticket"])
    except (OSError, HTTPException):
        raise UNREACHABLE from None
