"""Through OpenAI's own client, and curl."""

import io
import json
import threading
from http.client import HTTPConnection
from itertools import pairwise

import av
import numpy as np
import openai
import pytest

from bench.daemon import Daemon
from bench.desktop import save_wav, wait_for
from bench.drivers import Socket, openai_client
from bench.scoring import units
from quoth.limits import MAX_UPLOAD_BYTES
from tests.support import OTHER_SENTENCE, SENTENCE, STORY, silence, trimmed, words


def encoded(audio, container="wav", codec="pcm_s16le", start=0):
    with av.open(content := io.BytesIO(), "w", container) as file:
        stream = file.add_stream(codec, rate=16_000, layout="mono")
        for pts in {0, start}:
            frame = av.AudioFrame.from_ndarray(audio[None], "flt", "mono")
            frame.sample_rate, frame.pts = 16_000, pts * 16_000
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
    return "speech", content.getvalue()


@pytest.fixture
def client(daemon):
    return openai_client(daemon)


@pytest.fixture
def transcribe(client, say):
    return lambda **fields: client.audio.transcriptions.create(
        **{"model": "whisper-1", "file": encoded(say(SENTENCE)), **fields}
    )


@pytest.mark.parametrize(
    "form", ["wav pcm_s16le", "flac flac", "mp3 libmp3lame", "ipod aac", "ogg libopus", "webm libopus"]
)
def test_every_container(transcribe, say, form):
    result = transcribe(file=encoded(say(SENTENCE), *form.split()))
    assert (result.text, result.languages[0].code) == (SENTENCE, "en")
    assert result.usage.seconds == pytest.approx(len(say(SENTENCE)) / 16_000, abs=0.2)


def test_text_and_subtitles(transcribe):
    assert transcribe(response_format="text", language="en") == SENTENCE + "\n"
    assert transcribe(response_format="srt").splitlines()[::2] == ["1", SENTENCE]
    assert transcribe(response_format="vtt").startswith("WEBVTT\n\n00:00:00.")


def test_verbose_json_has_real_confidences_and_word_times(transcribe, say):
    first, second = trimmed(say(SENTENCE)), trimmed(say(OTHER_SENTENCE))
    file = encoded(np.concatenate([silence(2), first, silence(3), second, silence(1)]))
    result = transcribe(file=file, response_format="verbose_json", timestamp_granularities=["word", "segment"])
    openai.types.audio.TranscriptionVerbose.model_validate(result.to_dict())
    assert result.language == "english" and "".join(segment.text for segment in result.segments) == result.text
    assert all(-1 < s.avg_logprob < 0 < s.no_speech_prob < 0.5 and s.tokens for s in result.segments)
    assert [word.word for word in result.words] == f"{SENTENCE} {OTHER_SENTENCE}".replace(".", "").split()
    assert all(one.start <= one.end <= other.start for one, other in pairwise(result.words))
    friday, the = result.words[8:10]
    times = result.words[0].start, friday.end, the.start, result.words[-1].end
    expected = np.cumsum([2, len(first) / 16_000, 3, len(second) / 16_000])
    assert times == pytest.approx(expected, abs=0.4)


def test_keywords_languages_and_temperature_act(transcribe, say):
    file = encoded(say("The sound goes through pipe wire and then to Kwoth."))
    assert "PipeWire and then to Quoth" in transcribe(file=file, keywords=["PipeWire", "Quoth"]).text
    assert transcribe(languages=["de", "fr"]).languages[0].code in ("de", "fr")
    assert transcribe(temperature=0.3, response_format="verbose_json").segments[0].temperature == 0.3


def test_a_long_file_streams_and_does_not_hold_up_dictation(transcribe, socket, say):
    events = iter(transcribe(file=encoded(np.tile(say(STORY), 2), "flac", "flac"), stream=True))
    deltas, rest = [next(events)], []
    reader = threading.Thread(target=rest.extend, args=(events,))
    reader.start()
    assert socket.dictate(say(SENTENCE)).text == SENTENCE and reader.is_alive()
    reader.join()
    *more, done = rest
    assert "".join(event.delta for event in deltas + more) == done.text and done.type == "transcript.text.done"
    assert abs(len(units(done.text, "en")) - 2 * len(words(STORY))) <= 6


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"model": "gpt-4o-transcribe-diarize"}, "model"),
        ({"response_format": "diarized_json"}, "response_format"),
        ({"language": "klingon"}, "language"),
        ({"language": "en", "languages": ["de"]}, "languages"),
        ({"language": "yue"}, "language"),
        ({"temperature": 7}, "temperature"),
        ({"include": ["logprobs"]}, "include"),
        ({"known_speaker_names": ["a"]}, "known_speaker_names"),
        ({"chunking_strategy": {"type": "server_vad"}}, "chunking_strategy"),
        ({"timestamp_granularities": ["word"]}, "timestamp_granularities"),
        ({"stream": True, "response_format": "srt"}, "stream"),
        ({"prompt": "Szczecin " * 300}, "prompt"),
        ({"extra_body": {"colour": "red"}}, "colour"),
        ({"file": ("a.wav", b"")}, "file"),
        ({"file": ("a.m3u8", b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nfile:a.wav\n#EXT-X-ENDLIST\n")}, "file"),
    ],
)
def test_what_cannot_be_honoured_is_a_400_that_names_it(transcribe, fields, named):
    with pytest.raises(openai.BadRequestError) as refusal:
        transcribe(**fields)
    assert refusal.value.param.startswith(named) and refusal.value.type == "invalid_request_error"


def test_models_and_a_wrong_key(client):
    assert {"base", "whisper-1"} <= {model.id for model in client.models.list()}
    assert client.models.retrieve("whisper-1").id == "whisper-1"
    with pytest.raises(openai.NotFoundError):
        client.models.retrieve("gpt-2")
    with pytest.raises(openai.AuthenticationError):
        client.with_options(api_key="wrong").models.list()


def test_curl(daemon, say, tmp_path):
    def curl(*arguments):
        command = "curl", "-s", "--noproxy", "*", f"{daemon.address}/v1/audio/transcriptions", "-H", "@-", *arguments
        return json.loads(daemon.desktop.run(*command, input=f"Authorization: Bearer {daemon.token}").stdout)

    assert curl("-F", f"file=@{save_wav(tmp_path / 'a.wav', say(SENTENCE))}")["text"] == SENTENCE
    assert curl("-F", "file=a.wav")["error"]["param"] == curl("-d", "{}")["error"]["param"] == "file"


def test_past_a_limit_the_refusal_needs_no_work(daemon, transcribe, say):
    connection = HTTPConnection(daemon.host, timeout=10)
    headers = {"Authorization": f"Bearer {daemon.token}", "Content-Length": MAX_UPLOAD_BYTES + 1}
    connection.request("POST", "/v1/audio/transcriptions", headers=headers)
    assert connection.getresponse().status == 413
    with pytest.raises(openai.APIStatusError, match="over 12 hours"):
        transcribe(file=encoded(say(SENTENCE), "matroska", "pcm_f32le", start=13 * 3600))


def test_an_abandoned_upload_stops(desktop, say):
    daemon = Daemon(desktop, "--model", "base")
    with pytest.raises(openai.APITimeoutError):
        file = encoded(np.tile(say(STORY), 40))
        openai_client(daemon).audio.transcriptions.create(model="base", file=file, timeout=2)
    wait_for(lambda: daemon.get("/v1/status", Authorization=f"Bearer {daemon.token}")[1]["state"] == "idle", 10)
    with Socket(daemon) as socket:
        assert socket.dictate(say(SENTENCE)).text == SENTENCE
