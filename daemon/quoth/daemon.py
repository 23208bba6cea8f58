"""Puts the daemon together, and takes it down in order."""

import signal
import socket
from contextlib import ExitStack

import anyio

from quoth.access import find_address, publish_address, read_token
from quoth.api.listener import open_listeners, url_of
from quoth.errors import QuothError
from quoth.live_settings import LiveSettings
from quoth.privacy import log
from quoth.worker.start import start_worker

# How long takes get to deliver their text after SIGTERM or Ctrl-C.
FINISH_SECONDS = 10.0
BUS_SECONDS = 2.0


def run_daemon(settings: LiveSettings) -> None:
    token = read_token()
    if "port" not in settings.at_start.model_fields_set and (running := find_address()):
        raise QuothError("already_running", f"Quoth is already running at {running}; give --port for a second one.")
    with ExitStack() as held:
        plain, secure = open_listeners(settings.at_start, held)
        if not held.enter_context(publish_address(url_of(plain, "http"))):
            log.warning("Another Quoth is running, and the quoth commands will keep talking to that one.")
        anyio.run(_serve, settings, token, plain, secure)


async def _serve(settings: LiveSettings, token: str, plain: socket.socket, secure: socket.socket | None) -> None:
    order = settings.at_start.engine_order()
    process = await start_worker(order)

    # Imported only now, while the worker loads the model on another core.
    from quoth.api.dbus import serve_bus
    from quoth.api.guard import Guard
    from quoth.api.http import Server, create_app
    from quoth.audio.microphone import Microphone
    from quoth.audio.vad import silero_session
    from quoth.service.service import Service
    from quoth.worker.supervisor import Supervisor

    async def announce() -> None:
        try:
            await microphone.find(settings.current.microphone)
        except QuothError as error:
            log.warning("%s", error)
        info = await service.engine_info()
        addresses = url_of(plain, "http") + (f" and {url_of(secure, 'https')}" if secure else "")
        log.warning("Quoth is ready at %s with the model %s.", addresses, info.model)

    engine, microphone = Supervisor(process, order), Microphone()
    try:
        with anyio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
            async with anyio.create_task_group() as tasks:
                service = Service(settings, engine, microphone, tasks)
                silero_session()
                # Whoever sees /health answer may count on the bus name too.
                bus_tried = anyio.Event()
                tasks.start_soon(serve_bus, service, bus_tried)
                with anyio.move_on_after(BUS_SECONDS):
                    await bus_tried.wait()
                app, closing = Guard(create_app(service, token), token, settings), anyio.Event()
                async with anyio.create_task_group() as serving:
                    serving.start_soon(Server(app, closing).serve, [plain])
                    if secure:
                        tls = settings.at_start.tls_certificate, settings.at_start.tls_key
                        serving.start_soon(Server(app, closing, *tls).serve, [secure])
                    tasks.start_soon(announce)
                    await anext(signals)
                    with anyio.move_on_after(FINISH_SECONDS):
                        await service.finish()
                    closing.set()
                tasks.cancel_scope.cancel()
    finally:
        await engine.close()
        await microphone.close()
