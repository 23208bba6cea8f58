"""Through OpenAI's own client, whose types check every event."""

import base64
import time

import av
import numpy as np
import pytest
import soxr
from openai.types.realtime import RealtimeServerEvent
from pydantic import TypeAdapter

from bench.desktop import pcm
from bench.drivers import openai_client
from tests.support import OTHER_SENTENCE, SENTENCE, silence

EVENT = TypeAdapter(RealtimeServerEvent)
COMPLETED, DELTA = (f"conversation.item.input_audio_transcription.{kind}" for kind in ("completed", "delta"))


class Session:
    def __init__(self, connection):
        self.connection, self.buffer = connection, connection.input_audio_buffer
        assert self.until("session.created")[0].session.type == "transcription"

    def until(self, kind):
        events = []
        while not events or events[-1].type != kind:
            events.append(EVENT.validate_json(self.connection.recv_bytes()))
        return events

    def update(self, answer="session.updated", **settings):
        self.connection.session.update(session={"type": "transcription", "audio": {"input": settings}}, event_id="e1")
        return self.until(answer)[-1]

    def append(self, audio):
        content = audio if isinstance(audio, bytes) else pcm(soxr.resample(audio, 16_000, 24_000))
        for start in range(0, len(content), 4801):
            self.buffer.append(audio=base64.b64encode(content[start : start + 4801]).decode())


@pytest.fixture
def session(daemon):
    client = openai_client(daemon)
    with client.realtime.connect(model="whisper-1", websocket_connection_options={"proxy": None}) as connection:
        yield Session(connection)


def test_manual_commit_with_live_deltas(session, say):
    updated = session.update(turn_detection=None, transcription={"model": "whisper-1", "language": "en"})
    assert updated.session.audio.input.transcription.language == "en"
    session.append(say(OTHER_SENTENCE)[:8000])
    session.buffer.clear()
    session.until("input_audio_buffer.cleared")
    for piece in np.array_split(np.concatenate([say(SENTENCE), silence(1)]), 8):
        session.append(piece)
        time.sleep(0.4)
    events = session.until(DELTA)
    session.buffer.commit()
    events += session.until(COMPLETED)
    assert events[-1].transcript == "".join(event.delta for event in events if event.type == DELTA) == SENTENCE
    assert len({event.item_id for event in events if hasattr(event, "item_id")}) == 1
    session.buffer.commit()
    assert session.until("error")[-1].error.code == "input_audio_buffer_commit_empty"


def test_server_vad_gives_an_item_for_each_turn(session, say):
    session.update(turn_detection={"type": "server_vad", "silence_duration_ms": 800})
    session.append(np.concatenate([silence(2), say(SENTENCE), silence(2), say(OTHER_SENTENCE), silence(1.5)]))
    events = session.until(COMPLETED) + session.until(COMPLETED)
    assert [event.transcript for event in events if event.type == COMPLETED] == [SENTENCE, OTHER_SENTENCE]
    turns = [event for event in events if event.type.startswith("input_audio_buffer")]
    assert [event.type.partition(".")[2] for event in turns] == ["speech_started", "speech_stopped", "committed"] * 2
    ended = 2 + len(say(SENTENCE)) / 16_000
    times = turns[0].audio_start_ms, turns[1].audio_end_ms, turns[3].audio_start_ms
    assert np.divide(times, 1000) == pytest.approx([1.7, ended + 0.8, ended + 1.7], abs=0.35)
    assert turns[5].previous_item_id == turns[2].item_id


@pytest.mark.parametrize(("kind", "codec"), [("audio/pcmu", "pcm_mulaw"), ("audio/pcma", "pcm_alaw")])
def test_g711(session, say, kind, codec):
    encoder = av.CodecContext.create(codec, "w")
    encoder.sample_rate, encoder.layout, encoder.format = 8000, "mono", "s16"
    frame = av.AudioFrame.from_ndarray(soxr.resample(say(SENTENCE), 16_000, 8000)[None], "flt", "mono")
    frame.sample_rate = 8000
    session.update(format={"type": kind}, turn_detection=None)
    session.append(b"".join(map(bytes, encoder.encode(frame))))
    session.buffer.commit()
    assert session.until(COMPLETED)[-1].transcript == SENTENCE


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"turn_detection": {"type": "semantic_vad"}}, "turn_detection.type"),
        ({"noise_reduction": {"type": "near_field"}}, "noise_reduction"),
        ({"transcription": {"delay": "low"}}, "delay"),
        ({"transcription": {"model": "other"}}, "model"),
    ],
)
def test_what_cannot_be_honoured_is_named_and_the_session_goes_on(session, settings, named):
    error = session.update("error", **settings).error
    assert error.param.endswith(named) and error.event_id == "e1"
    session.buffer.append(audio="not base64!")
    assert session.until("error")[-1].error.param == "audio"
    assert session.update().session.audio.input.turn_detection.type == "server_vad"
