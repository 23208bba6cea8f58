"""Puts the daemon together, and takes it down in order."""

import signal
import socket

import anyio

from quoth.access import find_address, publish_address, read_token
from quoth.api.listener import open_listener, url_host
from quoth.errors import QuothError
from quoth.privacy import keep_private, log
from quoth.settings import Settings
from quoth.worker.process import WorkerProcess

# How long takes get to deliver their text after SIGTERM or Ctrl-C.
FINISH_SECONDS = 10.0
BUS_SECONDS = 2.0


def run_daemon(settings: Settings) -> None:
    keep_private(settings.log_level, settings.log_transcripts)
    token = read_token()
    default_port = "port" not in settings.model_fields_set
    if default_port and (running := find_address()):
        raise QuothError("already_running", f"Quoth is already running at {running}; give --port for a second one.")
    with open_listener(settings.host, settings.port, default_port) as listener:
        address = f"http://{url_host(listener)}:{listener.getsockname()[1]}"
        with publish_address(address) as published:
            if not published:
                log.warning("Another Quoth is running, and the quoth commands will keep talking to that one.")
            anyio.run(_serve, settings, token, listener, address)


async def _serve(settings: Settings, token: str, listener: socket.socket, address: str) -> None:
    process = await WorkerProcess.start(settings.engine_order())

    # Imported only now, while the worker loads the model on another core.
    from quoth.api.dbus import serve_bus
    from quoth.api.guard import Guard
    from quoth.api.http import Server, create_app
    from quoth.audio.microphone import find_microphone
    from quoth.audio.vad import silero_session
    from quoth.service.service import Service
    from quoth.worker.supervisor import Supervisor

    async def announce() -> None:
        await service.until(lambda: engine.ready)
        log.warning("Quoth is ready at %s with the model %s.", address, service.status()["model"])

    engine = Supervisor(process, settings.engine_order())
    try:
        with anyio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
            async with anyio.create_task_group() as tasks:
                service = Service(settings, engine, tasks)
                silero_session()
                try:
                    find_microphone(settings.microphone)
                except QuothError as error:
                    log.warning("%s", error)
                # Whoever sees /health answer may count on the bus name too.
                bus_tried = anyio.Event()
                tasks.start_soon(serve_bus, service, bus_tried)
                with anyio.move_on_after(BUS_SECONDS):
                    await bus_tried.wait()
                hosts = (url_host(listener), *settings.allowed_hosts)
                port = listener.getsockname()[1]
                server = Server(Guard(create_app(service, token), token, port, hosts, settings.allowed_origins))
                async with anyio.create_task_group() as serving:
                    serving.start_soon(server.serve, [listener])
                    tasks.start_soon(announce)
                    await anext(signals)
                    with anyio.move_on_after(FINISH_SECONDS):
                        await service.finish()
                    server.closing.set()
                tasks.cancel_scope.cancel()
    finally:
        await engine.close()
