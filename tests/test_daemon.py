import contextlib
import signal
import socket as sockets

import pytest

from bench.daemon import QUOTH, Daemon
from bench.desktop import wait_for
from bench.drivers import Socket
from tests.support import SENTENCE


@pytest.mark.parametrize(
    ("flags", "timings", "text"),
    [((), False, False), (("--log-level", "debug"), True, False), (("--log-transcripts",), False, True)],
)
def test_what_is_logged(desktop, say, flags, timings, text):
    daemon = Daemon(desktop, "--model", "base", *flags)
    wait_for(lambda: "ready" in daemon.log)
    at_start = daemon.log
    with Socket(daemon) as socket:
        socket.send("start", prompt=["secret"])
        assert socket.dictate(say(SENTENCE), prompt="secret", before="Secret.").text.strip() == SENTENCE
    assert daemon.stop() == 0
    logged = daemon.log.removeprefix(at_start)
    assert (" ms" in logged, "report" in logged, bool(logged)) == (timings, text, timings or text)
    assert "secret" not in daemon.log.lower() and daemon.token not in daemon.log


def test_without_bus_or_microphone_it_says_so_once_and_serves_the_rest(desktop, say):
    desktop.environment["QUOTH_MICROPHONE"] = "no such device"
    daemon = Daemon(desktop, "--model", "base")
    with Socket(daemon) as socket:
        socket.send("start", source="microphone")
        error, _ = socket.until("done")
        assert error["code"] == "no_microphone"
        assert socket.dictate(say(SENTENCE)).text == SENTENCE
    lines = daemon.log.splitlines()
    assert len(lines) == 3 and "no session bus" in daemon.log and "microphone" in daemon.log


def test_a_killed_worker_loses_no_word_and_sigterm_delivers_the_text(desktop, say):
    daemon = Daemon(desktop, "--model", "base")
    with Socket(daemon) as socket:
        socket.send("start")
        socket.stream(say(SENTENCE))
        socket.until("partial")
        daemon.child().kill()
        socket.send("stop")
        assert socket.until("done")[-1]["text"] == SENTENCE
        socket.send("start", before="")
        socket.stream(say(SENTENCE))
        socket.send("sync")
        socket.until("error")
        worker = daemon.child()
        daemon.process.send_signal(signal.SIGTERM)
        assert socket.until("done", 20)[-1]["text"] == SENTENCE
    assert daemon.process.wait(20) == 0 and not worker.is_running()


def test_a_taken_default_port_gives_way_and_a_chosen_one_is_an_error(desktop):
    with sockets.socket() as occupant:
        occupant.setsockopt(sockets.SOL_SOCKET, sockets.SO_REUSEADDR, 1)
        with contextlib.suppress(OSError):  # then someone else has it, which does as well
            occupant.bind(("127.0.0.1", 7868))
            occupant.listen()
        assert "port 7868" in desktop.run(QUOTH, "serve", "--port", "7868").stderr
        process = desktop.spawn(QUOTH, "serve", "--model", "base")
        status = wait_for(lambda: desktop.run(QUOTH, "status").stdout)
        assert "http://127.0.0.1:" in status and ":7868" not in status
        assert "already running" in desktop.run(QUOTH, "serve").stderr
    process.kill()
    process.wait()
    assert "not running" in desktop.run(QUOTH, "status").stderr
