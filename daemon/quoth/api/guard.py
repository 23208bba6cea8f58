"""Decides who gets in: the token, and the Host and Origin checks that keep web pages out."""

import hmac
from collections.abc import Iterable

from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from quoth.access import transcribe_only_token

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
PUBLIC_PATHS = ("/", "/health")
PUBLIC_FOLDER = "/static/"


def refusal(status: int, code: str, message: str) -> Response:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse({"error": {"code": code, "message": message}}, status, headers)


class Guard:
    """Sets `scope["trusted"]`: whether the caller may use the microphone."""

    def __init__(self, app: ASGIApp, token: str, port: int, hosts: Iterable[str], origins: Iterable[str]) -> None:
        self._app = app
        self._tokens = {True: token.encode(), False: transcribe_only_token(token).encode()}
        self._hosts = {host.lower() for host in (*LOOPBACK_NAMES, *hosts)}
        own = (f"http://{host}:{port}" for host in self._hosts)
        self._origins = {origin.lower().rstrip("/") for origin in (*own, *origins)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._refuse(HTTPConnection(scope)) or self._app)(scope, receive, send)

    def _refuse(self, connection: HTTPConnection) -> Response | None:
        headers, scope = connection.headers, connection.scope
        host = headers.get("host", "").lower()
        name, _, port = host.rpartition(":")
        if host not in self._hosts and not (name in self._hosts and port.isdecimal()):
            return refusal(403, "foreign_host", "This Host is not allowed; add it to allowed_hosts.")
        if "origin" in headers and headers["origin"].lower() not in self._origins:
            return refusal(403, "foreign_origin", "This Origin is not allowed; add it to allowed_origins.")
        if scope["path"] in PUBLIC_PATHS or scope["path"].startswith(PUBLIC_FOLDER):
            return None

        scheme, _, bearer = headers.get("authorization", "").partition(" ")
        offered = [bearer.strip()] if scheme.lower() == "bearer" else []
        offered += [p.removeprefix("bearer.") for p in scope.get("subprotocols", ()) if p.startswith("bearer.")]
        for trusted, token in self._tokens.items():
            if any(hmac.compare_digest(candidate.encode(), token) for candidate in offered):
                scope["trusted"] = trusted
                return None
        return refusal(401, "unauthorized", "The token is missing or wrong; `quoth token` prints it.")
