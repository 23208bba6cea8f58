"""Reaches the running daemon over its public interface."""

import json
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlsplit

from quoth.access import find_address, read_token
from quoth.errors import QuothError

TIMEOUT_SECONDS = 10
WRONG_TOKEN = QuothError("unauthorized", "The daemon refused the token; give both the same QUOTH_TOKEN, or neither.")
UNREACHABLE = QuothError("unreachable", "The daemon does not answer; restart `quoth serve`.")


def daemon_address() -> str:
    if address := find_address():
        return address
    raise QuothError("not_running", "Quoth is not running; start it with `quoth serve`.")


def authorization() -> dict[str, str]:
    return {"Authorization": f"Bearer {read_token()}"}


def get(path: str) -> Any:
    # Not urllib, which would hand the token to a proxy named in the environment.
    connection = HTTPConnection(urlsplit(daemon_address()).netloc, timeout=TIMEOUT_SECONDS)
    headers = authorization()
    try:
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
    except OSError:
        raise UNREACHABLE from None
    if response.status != 200:
        raise WRONG_TOKEN
    return json.load(response)
