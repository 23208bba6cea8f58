"""Reaches this user's daemon, and nobody else's."""

import json
import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import urlsplit

from quoth.access import find_address, proof_of, read_token
from quoth.errors import QuothError

TIMEOUT_SECONDS = 10
UNREACHABLE = QuothError("unreachable", "The daemon does not answer; restart `quoth serve`.")
UNPROVEN = QuothError(
    "unauthorized",
    "What listens on the daemon's port does not know your token; "
    "restart `quoth serve`, and give both the same QUOTH_TOKEN, or neither.",
)


def daemon_address() -> str:
    if address := find_address():
        return address
    raise QuothError("not_running", "Quoth is not running; start it with `quoth serve`.")


@contextmanager
def proven_connection() -> Iterator[tuple[HTTPConnection, dict[str, str]]]:
    """A connection whose other end has proved that it knows the token, and the header that carries the token."""
    # Not urllib, which would hand the token to a proxy named in the environment.
    connection = HTTPConnection(urlsplit(daemon_address()).netloc, timeout=TIMEOUT_SECONDS)
    token, challenge = read_token(), secrets.token_hex(16)
    try:
        with closing(connection):
            connection.request("GET", f"/health?challenge={challenge}")
            connection.auto_open = False  # a second connection could reach a different listener
            if proof_of(token, connection.port, challenge).encode() not in connection.getresponse().read():
                raise UNPROVEN
            yield connection, {"Authorization": f"Bearer {token}"}
    except (OSError, HTTPException):
        raise UNREACHABLE from None


def get(path: str) -> Any:
    with proven_connection() as (connection, authorization):
        connection.request("GET", path, headers=authorization)
        body = json.load(connection.getresponse())
    if "error" in body:
        raise QuothError(body["error"]["code"], body["error"]["message"])
    return body
