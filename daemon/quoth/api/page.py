"""Serves the browser client, and the tickets that let it in."""

import json
import math
import secrets
import socket
import sys
import time
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from quoth.api.guard import NO_STORE, refusal
from quoth.languages import LANGUAGES

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Permissions-Policy": "microphone=(self), camera=()",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
    # Lets other pages import the protocol module. The guard has turned away every origin that is not allowed.
    "Access-Control-Allow-Origin": "*",
}
TICKET_SECONDS = 300.0
MAX_TICKETS = 256
TCP_ESTABLISHED = "01"


class PageFiles(StaticFiles):
    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers.update(HEADERS)
        return response


@dataclass(frozen=True, repr=False)
class Ticket:
    token: str
    user: int
    expires: float


class Tickets:
    """A ticket is exchanged for the token once, by the user who asked for it, so others may safely see it in `ps`."""

    def __init__(self) -> None:
        self._tickets: dict[str, Ticket] = {}

    async def issue(self, request: Request) -> Response:
        name = secrets.token_urlsafe(18)
        if (user := local_user(request)) is not None:
            token = request.headers["authorization"].partition(" ")[2].strip()
            seconds = math.inf if "lasting" in request.query_params else TICKET_SECONDS
            self._tickets[name] = Ticket(token, user, time.monotonic() + seconds)
            self._tickets = dict(list(self._tickets.items())[-MAX_TICKETS:])
        return JSONResponse({"ticket": name}, headers=NO_STORE)

    async def redeem(self, request: Request) -> Response:
        name = request.headers.get("quoth-ticket", "")
        ticket = self._tickets.get(name)
        if not ticket or ticket.expires < time.monotonic() or ticket.user != local_user(request):
            return refusal(401, "bad_ticket", "The ticket is used, too old or another user's; run `quoth open` again.")
        del self._tickets[name]
        return JSONResponse({"token": ticket.token}, headers=NO_STORE)


def local_user(request: Request) -> int | None:
    """Who owns the other end of the connection, by the kernel's word. None if that is not on this machine."""
    client, server = request.scope["client"], request.scope["server"]
    family, table = (socket.AF_INET6, "tcp6") if ":" in server[0] else (socket.AF_INET, "tcp")

    def as_listed(host: str, port: int) -> str:
        packed = socket.inet_pton(family, host)
        words = (int.from_bytes(packed[start : start + 4], sys.byteorder) for start in range(0, len(packed), 4))
        return "".join(f"{word:08X}" for word in words) + f":{port:04X}"

    # A socket that is closing is listed as root's, whoever had it.
    wanted = [as_listed(*client), as_listed(*server), TCP_ESTABLISHED]
    rows = map(str.split, Path("/proc/self/net", table).read_text().splitlines())
    return next((int(row[7]) for row in rows if row[1:4] == wanted), None)


def routes() -> list[BaseRoute]:
    static = PageFiles(directory=str(files("quoth_browser") / "static"))
    tickets = Tickets()

    async def index(request: Request) -> Response:
        return await static.get_response("index.html", request.scope)

    async def languages(request: Request) -> Response:
        return Response(f"export default {json.dumps(sorted(LANGUAGES))};", 200, HEADERS, "text/javascript")

    return [
        Route("/", index),
        Route("/", tickets.redeem, methods=["POST"]),
        Route("/v1/ticket", tickets.issue),
        Route("/static/languages.js", languages),
        Mount("/static", static),
    ]
