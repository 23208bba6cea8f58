"""The HTTP and WebSocket routes, and the server for them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import anyio
import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.types import ASGIApp

from quoth.access import proof_of, transcribe_only_token
from quoth.api import page
from quoth.api.guard import NO_STORE, refusal
from quoth.api.openai.fields import model_names
from quoth.api.openai.realtime import RealtimeConnection
from quoth.api.openai.uploads import Uploads
from quoth.api.stream import StreamConnection
from quoth.limits import MAX_FRAME_BYTES
from quoth.service.service import Service


def create_app(service: Service, token: str) -> Starlette:
    async def health(request: Request) -> Response:
        status = service.status()
        body: dict[str, object] = {key: status[key] for key in ("status", "model", "engine")}
        if challenge := request.query_params.get("challenge"):
            _, port = request.scope["server"]
            body["proofs"] = [proof_of(known, port, challenge) for known in (token, transcribe_only_token(token))]
        # The guard has turned away every origin that is not allowed.
        return JSONResponse(body, headers={"Access-Control-Allow-Origin": "*", **NO_STORE})

    async def status(request: Request) -> Response:
        return _if_trusted(request, {**service.status(), "pid": os.getpid()})

    async def last(request: Request) -> Response:
        return _if_trusted(request, {"text": service.last_text})

    async def models(request: Request) -> Response:
        await service.engine_info()
        known = [{"id": name, "object": "model", "created": 0, "owned_by": "quoth"} for name in model_names(service)]
        if "name" not in request.path_params:
            return JSONResponse({"object": "list", "data": known})
        named = (JSONResponse(model) for model in known if model["id"] == request.path_params["name"])
        return next(named, refusal(404, "model_not_found", "There is no such model; /v1/models lists them."))

    def no_such_route(request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        return refusal(error.status_code, "no_route", f"Quoth has no such route ({error.detail}).")

    return Starlette(
        routes=[
            Route("/health", health),
            Route("/v1/status", status),
            Route("/v1/last", last),
            WebSocketRoute("/v1/stream", partial(StreamConnection.serve, service)),
            Route("/v1/models", models),
            Route("/v1/models/{name:path}", models),
            Route("/v1/audio/transcriptions", Uploads(service), methods=["POST"]),
            WebSocketRoute("/v1/realtime", partial(RealtimeConnection.serve, service)),
            *page.routes(),
        ],
        exception_handlers={HTTPException: no_such_route},
    )


def _if_trusted(request: Request, body: dict[str, object]) -> Response:
    if not request.scope["trusted"]:
        return refusal(403, "forbidden", "This token can only transcribe; use the main token.")
    return JSONResponse(body, headers=NO_STORE)


class Server(uvicorn.Server):
    def __init__(
        self, app: ASGIApp, closing: anyio.Event, certificate: Path | None = None, key: Path | None = None
    ) -> None:
        config = uvicorn.Config(
            app,
            http="h11",
            ws="websockets-sansio",
            ws_max_size=MAX_FRAME_BYTES,
            ws_per_message_deflate=False,
            # Under back-pressure a pong waits behind the audio, and would seem lost.
            ws_ping_interval=None,
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=1,
            ssl_certfile=certificate,
            ssl_keyfile=key,
        )
        super().__init__(config)
        self._closing = closing

    async def main_loop(self) -> None:
        """uvicorn's own wakes ten times a second, all day."""
        await self._closing.wait()

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The daemon handles signals, so that takes can finish before their sockets close."""
        yield
