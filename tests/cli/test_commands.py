import os
import pty
import signal
import subprocess

import pytest

from bench.daemon import QUOTH
from bench.desktop import wait_for
from tests.support import OTHER_SENTENCE, SENTENCE


def test_listen_prints_finals_alone_on_a_pipe_and_last_repeats_them(daemon, say):
    desktop = daemon.desktop
    wait_for(lambda: not desktop.microphone_in_use())
    listening = desktop.spawn(QUOTH, "listen", stdout=subprocess.PIPE)
    wait_for(desktop.microphone_in_use)
    desktop.speak(say(SENTENCE)).wait()
    assert listening.stdout.readline().decode() == SENTENCE + "\n"
    desktop.speak(say(OTHER_SENTENCE)).wait()
    listening.send_signal(signal.SIGINT)
    assert listening.stdout.read().decode() == OTHER_SENTENCE + "\n" and listening.wait() == 0
    assert desktop.run(QUOTH, "last").stdout == f"{SENTENCE} {OTHER_SENTENCE}\n"


def test_listen_shows_partials_on_a_terminal(daemon, say):
    ours, theirs = pty.openpty()
    environment = daemon.desktop.environment | {"TERM": "xterm"}
    listening = daemon.desktop.spawn(QUOTH, "listen", stdout=theirs, env=environment)
    shown = b""
    while b"Listening" not in shown:
        shown += os.read(ours, 4096)
    daemon.desktop.speak(say(SENTENCE))
    while SENTENCE.encode() + b"\r\n" not in shown:
        shown += os.read(ours, 4096)
    listening.send_signal(signal.SIGINT)
    assert listening.wait(20) == 0 and shown.count(b"Please") > 1
    os.close(ours)
    os.close(theirs)


def test_status_and_models(daemon):
    status = daemon.desktop.run(QUOTH, "status").stdout
    assert "ready" in status and "base (chosen in the settings)" in status and daemon.address in status
    assert ["base", "ready,"] in [line.split()[:2] for line in daemon.desktop.run(QUOTH, "models").stdout.splitlines()]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("serve --colour", "--colour"),
        ("serve --port many", "--port"),
        ("serve --port 0 --model huge", "'huge' is not a model"),
        ("serve --port 0 --engine npu --model base", "pyxrt is missing"),
        ("serve --engine remote --engine-url ftp://x", "--engine-url"),
        ("serve --host 0.0.0.0", "unencrypted"),
        ("serve --log-level loud", "--log-level"),
        ("transcribe a.wav --language xx", "'xx'"),
        ("transcribe a.wav --format doc", "'doc'"),
        ("listen", "quoth serve"),
        ("last", "quoth serve"),
        ("models remove nobody/nothing", "not on this machine"),
    ],
)
def test_an_error_is_a_sentence_with_its_cause(desktop, command, cause):
    result = desktop.run(QUOTH, *command.split(), timeout=60)
    assert result.returncode != 0 and cause in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr and result.stdout == ""
