"""Nothing dictated leaks, and nobody gets in who should not."""

import base64
import os
import re
import ssl
from http.client import HTTPSConnection
from pathlib import Path

import numpy as np
import openai
import psutil
import pytest

from bench.daemon import QUOTH, Daemon
from bench.desktop import Desktop, pcm, save_wav, wait_for
from bench.drivers import Bus, Socket, openai_client
from tests.support import SENTENCE, silence

MARKER = "The purple elephant dances quietly."
PROMPT = "Zanzibar"


def test_p1_p2_a_marker_through_every_interface_is_found_nowhere(wired, say, tmp_path):
    (temporary := wired.home / "tmp").mkdir()
    wired.environment["TMPDIR"] = str(temporary)
    audio, trace = say(MARKER), tmp_path / "trace"
    tracer = "strace", "-f", "--seccomp-bpf", "-o", str(trace), "-e", "trace=execve,open,openat,creat", "-s", "999"
    daemon = Daemon(wired, "--model", "base", "--log-level", "debug", under=tracer)
    heard, printed = [], []
    with Socket(daemon) as socket, Bus(daemon) as bus, Bus(daemon) as passive:
        passive.call("AddMatch", "s", "type='signal'", to=("org.freedesktop.DBus", "/", "org.freedesktop.DBus"))
        heard += [bus.speak(audio, prompt=PROMPT).text, socket.speak(audio, before=PROMPT + ".").text]
        socket.send("start", prompt=PROMPT)
        socket.stream(audio)
        socket.until("partial")
        daemon.child().send_signal(11)
        for bad in (MARKER, f'{{"type": "start", "prompt": ["{PROMPT}"]}}', f'{{"type": "mode", "mode": "{PROMPT}"}}'):
            socket.raw.send(bad)
        socket.send("stop")
        heard.append(socket.until("done")[-1]["text"])
        printed += [str(passive.inbox.queue)]

    client = openai_client(daemon)
    large = Path(save_wav(tmp_path / "large.wav", np.concatenate([audio, silence(60)])))
    heard.append(client.audio.transcriptions.create(model="base", file=large, prompt=PROMPT).text)
    with pytest.raises(openai.BadRequestError):
        client.audio.transcriptions.create(model="base", file=(PROMPT, MARKER.encode()), extra_query={"q": PROMPT})
    with client.realtime.connect(model="base", websocket_connection_options={"proxy": None}) as realtime:
        realtime.session.update(session={"audio": {"input": {"format": {"rate": 16_000}}}})
        realtime.input_audio_buffer.append(audio=base64.b64encode(pcm(np.concatenate([audio, silence(1)]))).decode())
        heard.append(next(event.transcript for event in realtime if event.type.endswith("completed")))
    for result in (wired.run(QUOTH, "transcribe", str(large), "--model", "base"), wired.run(QUOTH, "last")):
        heard.append(result.stdout)
        printed.append(result.stderr)
    assert all("elephant" in text for text in heard)

    for process in daemon.processes()[1:]:
        assert process.rlimit(psutil.RLIMIT_CORE) == (0, 0)
        assert int(Path(f"/proc/{process.pid}/coredump_filter").read_text(), 16) == 0
        printed.append(str(process.cmdline()))
    daemon.processes()[1].terminate()
    daemon.process.wait(30)
    printed += [wired.run(QUOTH, "doctor").stdout, trace.read_text()]
    places = [text.encode() for text in printed] + [p.read_bytes() for p in wired.home.rglob("*") if p.is_file()]
    for needle in (b"elephant", PROMPT.encode(), pcm(audio)[16_000:16_064], audio[8000:8016].tobytes()):
        assert not any(needle in place for place in places)
    # A file that is deleted at once would escape the search.
    written = re.findall(r'"([^"]+)", [\w|]*O_(?:CREAT|TMPFILE)', trace.read_text())
    harmless = re.compile("__pycache__|^/proc/|^/dev/shm/jack_db")  # PortAudio's JACK library makes the last
    assert {Path(path).name for path in written if not harmless.search(path)} == {"address"}


def test_p3_with_the_model_on_disk_nothing_reaches_for_the_network(desktop, engine, say, tmp_path):
    def traced(name):
        return "strace", "-f", "--seccomp-bpf", "-o", str(tmp_path / name), "-e", "trace=connect,sendmmsg,creat,mkdir"

    daemon = Daemon(desktop, "--model", "base", under=traced("serve.trace"))
    with Socket(daemon) as socket:
        assert socket.dictate(say(SENTENCE)).text == SENTENCE
    daemon.processes()[1].terminate()
    daemon.process.wait(30)
    command = QUOTH, "transcribe", "--model", "base", save_wav(tmp_path / "speech.wav", say(SENTENCE))
    assert desktop.run(*traced("transcribe.trace"), *command).stdout == SENTENCE + "\n"
    calls = "".join(path.read_text() for path in tmp_path.glob("*.trace"))
    assert "AF_UNIX" in calls and "AF_INET" not in calls
    kept = {path.name for path in desktop.home.rglob("*") if path.is_file() and path.suffix != ".log"}
    assert kept == {"token", "address"}


def test_one_client_never_sees_anothers_text_or_context(daemon, socket, say):
    with Socket(daemon) as watcher:
        watcher.send("watch")
        socket.dictate(say(MARKER), after=" and")
        assert watcher.dictate(say(SENTENCE)).text == SENTENCE and watcher.inbox.empty()
    assert "elephant" not in daemon.desktop.run(QUOTH, "last").stdout


def test_two_users_each_reach_only_their_own(daemon, desktop):
    mine = Daemon(desktop, "--model", "base")
    assert mine.get("/v1/status", Authorization=f"Bearer {daemon.token}")[0] == 401
    assert mine.address in desktop.run(QUOTH, "status").stdout
    (desktop.runtime / "quoth/address").write_text(daemon.address)
    for command in ("status", "last", "listen", "open"):
        assert "does not know your token" in desktop.run(QUOTH, command).stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder away")
def test_a_runtime_folder_of_another_user_is_refused(desktop):
    (desktop.runtime / "quoth").mkdir()
    os.chown(desktop.runtime / "quoth", 65534, 65534)
    assert "belongs to another user" in desktop.run(QUOTH, "serve", "--port", "0").stderr


def test_p4_tls(desktop, say):
    certificate, key = desktop.home / "certificate.pem", desktop.home / "key.pem"
    subject = "-subj", "/CN=quoth", "-addext", "subjectAltName=IP:127.0.0.2"
    desktop.run(
        "openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, "-out", certificate, "-keyout", key
    )
    desktop.environment["QUOTH_TLS_CERTIFICATE"] = str(certificate)
    assert "PEM certificate and its key" in desktop.run(QUOTH, "serve", "--port", "0").stderr
    desktop.environment["QUOTH_TLS_KEY"] = str(key)
    daemon = Daemon(desktop, "--model", "base", "--host", "127.0.0.2")
    url = wait_for(lambda: re.search(r"https://(\S+)", daemon.log))
    connection = HTTPSConnection(url[1], context=ssl.create_default_context(cafile=certificate))
    connection.request("GET", "/v1/status", headers={"Origin": url[0]})
    assert connection.getresponse().status == 401 and "ready" in desktop.run(QUOTH, "status").stdout
    with Desktop() as laptop:
        laptop.environment["QUOTH_ENGINE_KEY"] = daemon.token
        command = QUOTH, "transcribe", save_wav(laptop.home / "a.wav", say(SENTENCE)), "--engine", "remote"
        assert "CERTIFICATE_VERIFY_FAILED" in laptop.run(*command, "--engine-url", url[0]).stderr
        laptop.environment["QUOTH_ENGINE_CERTIFICATE"] = str(certificate)
        assert laptop.run(*command, "--engine-url", url[0]).stdout == SENTENCE + "\n"
