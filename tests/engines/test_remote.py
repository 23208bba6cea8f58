import httpx2
import pytest

from bench.daemon import QUOTH, Daemon
from bench.desktop import save_wav
from bench.drivers import Socket
from bench.sounds import generated_noises
from quoth.engines.remote import engine as remote
from quoth.engines.remote import server
from quoth.errors import QuothError
from tests.engines.fastflowlm import FastFlowLM
from tests.support import OTHER_SENTENCE, SENTENCE, engine_for, hear, silence


@pytest.fixture
def flm(monkeypatch):
    monkeypatch.setattr(server, "RETRY_DELAYS", (0, 0))
    with FastFlowLM("1.0.13") as flm:
        yield flm


def connect(url, **settings):
    return engine_for("auto", "remote", engine_url=url, **settings)


@pytest.mark.parametrize("version", ["0.9.45", "1.0.8"])
def test_an_old_fastflowlm_is_refused_before_any_audio(version):
    with FastFlowLM(version) as old, pytest.raises(QuothError, match=f"FastFlowLM {version} cuts sentences"):
        connect(old.url)
    assert not old.forms


@pytest.mark.parametrize("ending", ["", "/", "/v1", "/v1/audio/transcriptions"])
def test_language_glossary_and_history_are_sent(flm, say, monkeypatch, ending):
    monkeypatch.setenv("ALL_PROXY", flm.url + "1")
    result = hear(connect(flm.url + ending), say(SENTENCE), languages=("en",), glossary="Quoth.", history="Before.")
    (form,) = flm.forms
    assert (form["model"], form["language"], form["prompt"]) == ("whisper-v3:turbo", "en", "Quoth. Before.")
    assert result.text == "Hello there." and form["file"].startswith(b"RIFF")


def test_a_language_that_is_not_allowed_is_asked_again(flm, say):
    flm.language = "dutch"
    assert hear(connect(flm.url), say(SENTENCE)).language == "nl"
    assert hear(connect(flm.url), say(SENTENCE), languages=("de", "en"), likely_language="de").language == "de"
    assert [form.get("language") for form in flm.forms] == [None, None, "de"]


@pytest.mark.parametrize("spoilt", ["Quoth, PipeWire.", "", "and so " * 80])
def test_a_result_spoilt_by_the_prompt_is_redone_without_it(flm, say, spoilt):
    flm.replies = [spoilt, SENTENCE]
    assert hear(connect(flm.url), say(SENTENCE), glossary="Quoth, PipeWire.").text == SENTENCE
    assert "prompt" not in flm.forms[-1]


def test_a_loop_is_dropped_and_a_slow_server_gets_no_partials(flm, say, monkeypatch):
    flm.replies, engine = ["and so " * 80], connect(flm.url)
    monkeypatch.setattr(remote, "PARTIAL_SECONDS", 0)
    assert hear(engine, say(SENTENCE)).text == hear(engine, say(SENTENCE), final=False).text == ""
    assert len(flm.forms) == 1


def test_retries_are_bounded(flm, say, monkeypatch):
    monkeypatch.setattr(server, "TIMEOUT", httpx2.Timeout(1))
    flm.replies, engine = [RuntimeError("busy"), 1.5, SENTENCE, RuntimeError("secret")], connect(flm.url)
    assert hear(engine, say(SENTENCE)).text == SENTENCE
    with pytest.raises(QuothError, match="HTTP 500; see its log"):
        hear(engine, say(SENTENCE))
    assert len(flm.forms) == 6


def test_refusals_name_their_cause_and_are_not_retried(flm, say):
    flm.replies = [ValueError("unsupported language: yue"), ""]
    with pytest.raises(QuothError, match="HTTP 400 over the field 'language'"):
        hear(connect(flm.url), say(SENTENCE), languages=("yue",))
    flm.asr = False
    with pytest.raises(QuothError, match="flm serve --asr 1"):
        hear(connect(flm.url), say(SENTENCE))
    assert len(flm.forms) == 2
    flm.__exit__()
    with pytest.raises(QuothError, match="does not answer"):
        connect(flm.url)


def test_a_server_without_verbose_json_gets_plain_json(flm, say):
    flm.replies = [ValueError("unsupported response_format"), SENTENCE]
    assert hear(connect(flm.url), say(SENTENCE)).text == SENTENCE and flm.forms[-1]["response_format"] == "json"


def test_silence_and_noise_are_never_sent(flm, desktop):
    daemon = Daemon(desktop, "--engine", "remote", "--engine-url", flm.url)
    assert daemon.get("/health")[1] == {"status": "ready", "model": "whisper-v3:turbo", "engine": "remote"}
    with Socket(daemon) as socket:
        assert not any(
            socket.dictate(audio).text for audio in [silence(2), *(c.audio for c in generated_noises())][:14]
        )
    assert not flm.forms


def test_a_second_quoth(daemon, desktop, say):
    flags = "--engine", "remote", "--engine-url", daemon.address
    assert "set engine_key" in desktop.run(QUOTH, "serve", "--port", "0", *flags).stderr
    desktop.environment["QUOTH_ENGINE_KEY"] = daemon.desktop.run(QUOTH, "token", "--transcribe-only").stdout
    with Socket(Daemon(desktop, *flags)) as socket:
        assert socket.dictate(say(SENTENCE)).text == SENTENCE
        assert socket.dictate(say(OTHER_SENTENCE)).text == " " + OTHER_SENTENCE
    speech = save_wav(desktop.home / "speech.wav", say(SENTENCE))
    assert SENTENCE in desktop.run(QUOTH, "transcribe", speech, "--format", "srt", *flags).stdout
