import itertools
import signal
import sys
import time
from contextlib import nullcontext

import anyio
import numpy as np
import pytest

from bench.daemon import Daemon
from bench.desktop import wait_for
from bench.drivers import Socket
from quoth.dictation.context import Context
from quoth.dictation.defaults import Defaults
from quoth.dictation.events import Error
from quoth.dictation.options import TakeOptions
from quoth.dictation.take import Take
from quoth.service import feeds
from tests.support import OTHER_SENTENCE, SENTENCE, silence, trimmed, words


def test_the_microphone_is_open_only_during_a_take(daemon, socket):
    wait_for(lambda: not daemon.desktop.microphone_in_use())
    socket.send("start", source="microphone")
    socket.until("listening")
    assert daemon.desktop.microphone_in_use()
    socket.send("stop")
    socket.until("done")
    wait_for(lambda: not daemon.desktop.microphone_in_use(), 5)


def test_m1_speech_is_kept_while_the_model_loads(wired, say):
    audio = trimmed(say(SENTENCE))
    daemon = Daemon(wired, "--model", "base", wait=False)
    worker = daemon.child()
    worker.send_signal(signal.SIGSTOP)
    with Socket(daemon) as socket:
        socket.send("start", source="microphone")
        socket.until("listening")
        wired.speak(audio).wait()
        socket.send("stop")
        status = daemon.get("/health")[1]["status"]
        worker.send_signal(signal.SIGCONT)
        assert (status, socket.until("done")[-1]["text"]) == ("loading", SENTENCE)


def test_m2_a_key_let_go_early_keeps_the_last_word_and_no_more(daemon, socket, say):
    audio = say(SENTENCE + " " + OTHER_SENTENCE)
    socket.send("start", source="microphone")
    socket.until("listening")
    began = time.monotonic()
    playing = daemon.desktop.speak(audio)
    time.sleep(2)
    released = time.monotonic() - began
    socket.send("stop")
    final = socket.until("final")[-1]
    playing.kill()
    assert released + 0.15 < final["end"] < released + 0.6


def test_m3_a_device_that_only_does_44_1_khz_stereo(desktop, wired, say):
    (desktop.home / ".asoundrc").write_text(
        "pcm.stiff { type pipewire; rate 44100; channels 2; format S16_LE; hint.description stiff }"
    )
    desktop.environment["QUOTH_MICROPHONE"] = "stiff"
    probe = "import sounddevice; sounddevice.InputStream(device='stiff', samplerate=16000)"
    assert "Invalid sample rate" in desktop.run(sys.executable, "-c", probe).stderr
    with Socket(Daemon(desktop, "--model", "base")) as socket:
        assert socket.speak(say(SENTENCE)).text == SENTENCE


def test_a_take_of_zeros_says_muted(wired):
    with Socket(Daemon(wired, "--model", "base")) as socket:
        assert [error["code"] for error in socket.speak(silence(1.5)).of("error")] == ["muted"]


def test_unplugging_keeps_the_text_and_never_hears_the_speakers(wired, say):
    with Socket(Daemon(wired, "--model", "base")) as socket:
        socket.send("start", source="microphone")
        socket.until("listening")
        wired.speak(say(SENTENCE)).wait()
        time.sleep(0.3)
        wired.unplug()
        wired.speak(say(OTHER_SENTENCE))
        events = socket.until("done", 20)
        assert [event["code"] for event in events if event["type"] == "error"] == ["microphone_lost"]
        assert events[-1]["text"] == SENTENCE
        wired.plug_in()
        assert words(socket.speak(say(SENTENCE)).text) == words(SENTENCE)


class EndlessSpeech:
    """A microphone that is always ready, beside an engine that never answers."""

    def __init__(self, speech, sample_rate=16_000):
        self.sample_rate = sample_rate
        self._blocks = itertools.cycle(np.array_split(speech, 20))

    async def read(self):
        return next(self._blocks)


@pytest.mark.parametrize(("speaking", "codes"), [(True, ["too_slow"]), (False, [])])
def test_a_take_ends_by_itself_when_far_behind_or_long_silent(say, speaking, codes):
    hiss = np.random.default_rng(0).standard_normal(16_000, np.float32) / 1000
    capture = EndlessSpeech(say(SENTENCE) if speaking else hiss)
    take = Take(1, TakeOptions(), Defaults(), Context())

    async def run():
        await feeds.MicrophoneFeed(take, lambda: None).run(nullcontext(capture), "silero")

    anyio.run(run)
    assert take.stopped and [event.code for event in take.pop_events() if isinstance(event, Error)] == codes
    assert (120 < take.segmenter.waiting_seconds < 180) if speaking else (90 <= take.segmenter.quiet_seconds < 91)
