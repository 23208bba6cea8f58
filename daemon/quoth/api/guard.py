"""Decides who gets in: the token, and the Host and Origin checks that keep web pages out."""

import hmac

from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from quoth.access import transcribe_only_token
from quoth.api.listener import url_host
from quoth.api.openai.fields import error_object
from quoth.errors import QuothError
from quoth.live_settings import LiveSettings

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
PUBLIC_PATHS = ("/", "/health")
PUBLIC_FOLDER = "/static/"
# How a browser, which cannot set headers on a WebSocket, sends the token.
TOKEN_PROTOCOLS = ("bearer.", "openai-insecure-api-key.")
NO_STORE = {"Cache-Control": "no-store"}


def refusal(status: int, code: str, message: str) -> Response:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse({"error": error_object(QuothError(code, message))}, status, headers)


class Guard:
    """Sets `scope["trusted"]`: whether the caller may use the microphone."""

    def __init__(self, app: ASGIApp, token: str, settings: LiveSettings) -> None:
        self._app = app
        self._tokens = {True: token.encode(), False: transcribe_only_token(token).encode()}
        self._settings = settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._refuse(HTTPConnection(scope)) or self._app)(scope, receive, send)

    def _refuse(self, connection: HTTPConnection) -> Response | None:
        self._settings.refresh()
        headers, scope, settings = connection.headers, connection.scope, self._settings.current
        address, own_port = scope["server"]
        hosts = {host.lower() for host in (*LOOPBACK_NAMES, url_host(address), *settings.allowed_hosts)}
        host = headers.get("host", "").lower()
        name, _, port = host.rpartition(":")
        if host not in hosts and not (name in hosts and port.isdecimal()):
            return refusal(403, "foreign_host", "This Host is not allowed; add it to allowed_hosts.")
        scheme = "https" if scope["scheme"] in ("https", "wss") else "http"
        own = (f"{scheme}://{each}" for each in (host, *(f"{known}:{own_port}" for known in hosts)))
        origins = {origin.lower().rstrip("/") for origin in (*own, *settings.allowed_origins)}
        if "origin" in headers and headers["origin"].lower() not in origins:
            return refusal(403, "foreign_origin", "This Origin is not allowed; add it to allowed_origins.")
        if scope["path"] in PUBLIC_PATHS or scope["path"].startswith(PUBLIC_FOLDER):
            return None

        scheme, _, bearer = headers.get("authorization", "").partition(" ")
        offered = [bearer.strip()] if scheme.lower() == "bearer" else []
        offered += [
            name.partition(".")[2] for name in scope.get("subprotocols", ()) if name.startswith(TOKEN_PROTOCOLS)
        ]
        for trusted, token in self._tokens.items():
            if any(hmac.compare_digest(candidate.encode(), token) for candidate in offered):
                scope["trusted"] = trusted
                return None
        return refusal(401, "unauthorized", "The token is missing or wrong; `quoth token` prints it.")
