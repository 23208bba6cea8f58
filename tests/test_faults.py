"""Whatever breaks, the text so far is delivered, the microphone closes, and the next take works."""

import json
import resource
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import numpy as np
import psutil
import pytest
from dbus_fast import DBusError
from hypothesis import given, settings
from hypothesis import strategies as st
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from bench.daemon import QUOTH, Daemon
from bench.desktop import wait_for
from bench.drivers import Bus, Socket
from quoth import limits
from quoth.engines.models import Model
from tests.support import SENTENCE, STORY, silence, words


def kill(desktop, name):
    for process in psutil.Process().children():
        with suppress(psutil.Error):
            if process.name() in name.split() and process.environ()["HOME"] == str(desktop.home):
                process.terminate()
                process.wait()


def test_a_hung_worker_is_replaced_and_no_word_is_lost_or_doubled(desktop, say):
    daemon = Daemon(desktop, "--model", "base")
    with Socket(daemon) as socket:
        socket.send("start")
        socket.stream(say(SENTENCE)[:24_000])
        socket.until("partial")
        (worker := daemon.child()).send_signal(signal.SIGSTOP)
        socket.stream(say(SENTENCE)[24_000:])
        socket.send("stop")
        assert socket.until("done", 60)[-1]["text"] == SENTENCE and not worker.is_running()


def test_audio_that_kills_the_worker_every_time_ends_in_an_error(desktop, say):
    (desktop.home / "sitecustomize.py").write_text(
        "import os, sys\n"
        "if 'quoth.worker.child' in sys.orig_argv:\n"
        "    from quoth.whisper.recognizer import WhisperEngine as E\n"
        "    usual = E.transcribe\n"
        "    E.transcribe = lambda e, r, c: os.abort() if r.glossary == 'deadly' else usual(e, r, c)\n"
    )
    desktop.environment["PYTHONPATH"] = str(desktop.home)
    with Socket(Daemon(desktop, "--model", "base")) as socket:
        assert [error["code"] for error in socket.dictate(say(SENTENCE), prompt="deadly").of("error")] == [
            "engine_failed"
        ]
        assert socket.dictate(say(SENTENCE)).text == SENTENCE


def test_m4_m6_pipewire_restarts_and_a_headset_starts_with_zeros(wired, say):
    with Socket(Daemon(wired, "--model", "base")) as socket:
        socket.send("start", source="microphone")
        socket.until("listening")
        wired.speak(np.concatenate([say(SENTENCE), silence(0.5)])).wait()
        kill(wired, "pipewire wireplumber pipewire-pulse")
        events = socket.until("done", 30)
        assert [event["code"] for event in events if event["type"] == "error"] == ["microphone_lost"]
        assert events[-1]["text"] == SENTENCE
        wired.start_sound()
        take = socket.speak(np.concatenate([silence(1.5), say(SENTENCE)]), before="")
        assert (take.text, take.of("error")) == (SENTENCE, [])


def test_a_recorder_that_is_stuck_or_dead_is_replaced(wired, say):
    daemon = Daemon(wired, "--model", "base")
    with Socket(daemon) as socket:
        socket.send("start", source="microphone")
        socket.until("listening")
        daemon.child("recorder").suspend()
        assert socket.until("done", 30)[-2]["code"] == "microphone_lost"
        wait_for(lambda: not wired.microphone_in_use())
        assert socket.speak(say(SENTENCE)).text == SENTENCE
        wait_for(lambda: not wired.microphone_in_use())
        (recorder := daemon.child("recorder")).kill()
        wait_for(lambda: not recorder.is_running())
        assert socket.speak(say(SENTENCE), before="").text == SENTENCE


def test_m4_after_a_resume(wired, say):
    """To a process, suspend is being stopped for a while."""
    daemon = Daemon(wired, "--model", "base")
    with Socket(daemon) as socket:
        socket.send("start", source="microphone")
        socket.until("listening")
        wired.speak(np.concatenate([say(SENTENCE), silence(0.5)])).wait()
        for process in (everything := daemon.processes()):
            process.suspend()
        wired.speak(silence(4)).wait()
        for process in everything:
            process.resume()
        socket.send("stop")
        assert socket.until("done", 30)[-1]["text"] == SENTENCE
        assert socket.speak(say(SENTENCE), before="").text == SENTENCE


def test_the_bus_goes_away_and_comes_back(wired, say):
    daemon = Daemon(wired, "--model", "base")
    with Bus(daemon) as bus:
        bus.start()
        bus.until("listening")
        wired.speak(np.concatenate([say(SENTENCE), silence(0.5)])).wait()
        kill(wired, "dbus-daemon")
        wait_for(lambda: wired.run(QUOTH, "last").stdout == SENTENCE + "\n")
    assert daemon.get("/v1/status", Authorization=f"Bearer {daemon.token}")[1]["state"] == "idle"
    wired.start_bus()
    with Bus(daemon) as bus:

        def last():
            with suppress(DBusError):
                return bus.call("Last")

        assert wait_for(last) == SENTENCE


def test_a_client_that_stops_reading_is_dropped_and_harms_nobody(daemon, socket, say):
    headers = {"Authorization": f"Bearer {daemon.token}"}
    options = {"additional_headers": headers, "proxy": None, "max_queue": 1, "close_timeout": 0}
    with connect(f"ws://{daemon.host}/v1/stream", **options) as deaf:
        deaf.send(json.dumps({"type": "start", "source": "microphone"}))
        wait_for(daemon.desktop.microphone_in_use)

        def pester():
            with suppress(ConnectionClosed):
                for _ in range(100_000):
                    deaf.send("{}")

        threading.Thread(target=pester, daemon=True).start()
        assert socket.dictate(say(SENTENCE)).text == SENTENCE
        wait_for(lambda: not daemon.desktop.microphone_in_use(), 60)
        deaf.socket.close()


def test_eight_clients_get_their_own_text_and_the_desktop_goes_first(daemon, bus, say):
    sentences = [sentence + "." for sentence in STORY.split(". ")[10:18]]
    for sentence in sentences:
        say(sentence)

    def dictate(sentence):
        with Socket(daemon) as socket:
            return socket.dictate(np.tile(np.concatenate([say(sentence), silence(1)]), 8), mode="continuous")

    with ThreadPoolExecutor(8) as pool:
        others = pool.map(dictate, sentences)
        ours = bus.speak(say(SENTENCE), before="")
        others = list(others)
    # Without real-time priority, a virtual microphone can skip a moment under this load.
    assert len(set(words(SENTENCE)) - set(words(ours.text))) <= 2
    assert ours.events[-1]["at"] < min(take.events[-1]["at"] for take in others)
    for sentence, take in zip(sentences, others, strict=True):
        assert [len(set(words(final["text"])) ^ set(words(sentence))) <= 2 for final in take.of("final")] == [True] * 8


def test_past_a_limit_the_refusal_is_clear(desktop, say):
    daemon = Daemon(desktop, "--model", "base")
    with ExitStack() as stack:
        first, second, *_ = (stack.enter_context(Socket(daemon)) for _ in range(limits.MAX_CLIENTS))
        with pytest.raises(InvalidStatus, match="429"):
            Socket(daemon)
        first.send("start", prompt="x" * (limits.MAX_PROMPT_CHARACTERS + 1))
        assert "10000 characters" in first.until("error")[-1]["message"]
        with pytest.raises(ConnectionClosed):
            second.raw.send(bytes(limits.MAX_FRAME_BYTES + 1))
            wait_for(lambda: second.send("watch"))
        assert first.dictate(say(SENTENCE)).text == SENTENCE


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5) | st.sampled_from(["hold", "en"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)
TYPES = st.sampled_from(["start", "stop", "cancel", "mode"]) | JSON
KEYS = st.sampled_from(["mode", "language", "prompt", "before", "after", "sample_rate", "other"])
MESSAGES = st.builds(
    lambda kind, rest: json.dumps({"type": kind, **rest}), TYPES, st.dictionaries(KEYS, JSON, max_size=2)
)


def test_fuzzed_frames_get_named_errors_and_the_connection_goes_on(socket, say):
    @settings(max_examples=1000)
    @given(MESSAGES | st.text(max_size=20) | st.binary(max_size=99))
    def send(frame):
        socket.raw.send(frame)

    send()
    socket.send("cancel")
    socket.send("start", before="")
    socket.stream(say(SENTENCE))
    socket.send("stop")
    events = socket.until("final")
    assert events[-1]["text"] == SENTENCE
    assert {event["code"] for event in events if "code" in event} - {"busy"} == {"bad_frame", "bad_option", "no_take"}


@pytest.fixture
def own_cache(desktop):
    """The command that prepares a model into an empty cache."""
    desktop.environment["XDG_CACHE_HOME"] = str(desktop.home / "cache")
    return QUOTH, "models", "pull", str(Model.named("tiny.en").checkpoint())


def test_a_full_disk_an_interruption_and_two_starts_at_once(desktop, own_cache):
    full = desktop.run(*own_cache, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**23, 2**23)))
    assert full.returncode == 1 and "free some space" in full.stderr and "Traceback" not in full.stderr
    interrupted = desktop.spawn(*own_cache)
    wait_for(lambda: list(desktop.home.glob("cache/quoth/*/.unfinished-*/*.npy")))
    interrupted.kill()
    both = [desktop.spawn(*own_cache, stdout=subprocess.PIPE) for _ in range(2)]
    assert [process.wait() for process in both] == [0, 0]
    assert len(list(desktop.home.glob("cache/quoth/*/*/"))) == 1


def test_a_cut_off_weight_file_is_noticed_and_rebuilt(desktop, own_cache, say):
    desktop.run(*own_cache, check=True)
    (weights,) = desktop.home.glob("cache/quoth/*/*/encoder.weights")
    with weights.open("r+b") as file:
        file.truncate(weights.stat().st_size // 2)
    assert "damaged" in desktop.run(QUOTH, "serve", "--port", "0", "--model", own_cache[-1], timeout=60).stderr
    with Socket(Daemon(desktop, "--model", own_cache[-1])) as socket:
        assert words(socket.dictate(say(SENTENCE)).text) == words(SENTENCE)
