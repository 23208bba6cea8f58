import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soxr

from bench.corpus import Clip, spread
from bench.desktop import pcm
from bench.drivers import Socket
from bench.scoring import count_errors, error_rate
from tests.support import OTHER_SENTENCE, SENTENCE, STORY, silence, trimmed, words


def test_live_speech_gives_partials_then_one_final(socket, say):
    audio = np.concatenate([silence(1), say(SENTENCE)])
    take = socket.dictate(audio, paced=True)
    kinds = [event["type"] for event in take.events]
    assert kinds == ["listening", *["partial"] * (len(kinds) - 3), "final", "done"] and take.of("partial")
    (final,) = take.of("final")
    assert (final["text"], final["language"], take.text) == (SENTENCE, "en", SENTENCE)
    assert 0.5 < final["start"] < 1.1 and len(audio) / 16_000 - 0.5 < final["end"] <= len(audio) / 16_000 + 0.001


@pytest.mark.parametrize("rate", [8000, 44_100, 192_000])
def test_any_sample_rate(socket, say, rate):
    assert words(socket.dictate(soxr.resample(say(SENTENCE), 16_000, rate), sample_rate=rate).text) == words(SENTENCE)


@pytest.mark.parametrize("size", [333, 10**7])
def test_frames_of_any_length(socket, say, size):
    data = pcm(say(SENTENCE))
    socket.send("start")
    for start in range(0, len(data), size):
        socket.raw.send(data[start : start + size])
    socket.send("stop")
    assert socket.until("done")[-1]["text"] == SENTENCE


def test_modes_and_changing_between_them(socket, say):
    audio = np.concatenate([say(SENTENCE), silence(1.5), say(OTHER_SENTENCE)])
    assert len(socket.dictate(audio).of("final")) == 1
    socket.send("start", before="")
    socket.send("mode", mode="continuous")
    socket.stream(audio)
    assert socket.until("final")[-1]["text"] == SENTENCE  # before any stop
    socket.send("stop")
    assert socket.until("done")[-1]["text"] == f"{SENTENCE} {OTHER_SENTENCE}"


def test_a_pause_for_thought_leaves_one_sentence(socket, say):
    audio = np.concatenate([say("I would like to order,"), silence(1.5), say("a large cup of coffee.")])
    assert socket.dictate(audio).text.replace(",", "") == "I would like to order a large cup of coffee."


def test_before_and_after(socket, say):
    assert socket.dictate(say("to the park."), before="I walked the dog").text == " to the park."
    assert socket.dictate(say("to the park."), before="I walked ", after=" and back.").text == "to the park"


@pytest.mark.parametrize(
    ("before", "speech", "text"),
    [
        ("Yesterday I had lunch with", "Bill and his wife.", " Bill and his wife."),
        ("Yesterday I was", "Walking home in the rain.", " walking home in the rain."),
    ],
)
def test_in_mid_sentence_only_a_name_keeps_its_capital(socket, say, before, speech, text):
    assert socket.dictate(say(speech), before=before).text == text


@pytest.mark.parametrize("pauses", [True, False])
def test_d6_eighty_seconds_give_each_word_once(socket, say, pauses):
    sentences = [say(sentence + ".") for sentence in STORY.rstrip(".").split(". ")]
    if pauses:
        audio = np.concatenate([part for sentence in sentences for part in (sentence, silence(0.5))])
    else:
        audio = np.concatenate([trimmed(sentence) for sentence in sentences])
    take = socket.dictate(audio)
    finals = take.of("final")
    assert len(audio) > 60 * 16_000 and all(final["end"] - final["start"] <= 30 for final in finals)
    assert take.text == "".join(final["text"] for final in finals)
    assert abs(len(words(take.text)) - len(words(STORY))) <= 2
    assert count_errors(Clip("", "en", "", STORY, audio), take.text)[0] <= 6


def test_d3_language_and_prompt_are_honoured(socket, say):
    assert socket.dictate(say(SENTENCE), language="de").of("final")[0]["language"] == "de"
    assert socket.dictate(say(SENTENCE), language=["fr", "en"], before="").of("final")[0]["language"] == "en"
    assert "Catryn" in socket.dictate(say("We asked Katrin to review the plan."), prompt="Catryn.", before="").text


def test_d14_a_glossary_that_does_not_fit_is_reported_and_no_word_is_lost(socket, say):
    take = socket.dictate(say(SENTENCE), prompt=STORY * 2)
    assert [error["code"] for error in take.of("error")] == ["prompt_too_long"] and take.text == SENTENCE


def test_d10_zeros_give_nothing_and_quiet_speech_is_heard(socket, say):
    assert [event["type"] for event in socket.dictate(silence(40), prompt="Quoth").events] == ["listening", "done"]
    assert socket.dictate(say(SENTENCE) * 10 ** (-30 / 20)).text == SENTENCE


def test_takes_may_overlap_and_keep_their_order(socket, say):
    for text in (SENTENCE, OTHER_SENTENCE, SENTENCE):
        socket.send("start")
        socket.raw.send(pcm(say(text)))
        socket.send("stop")
    assert [socket.until("done")[-1]["text"] for _ in range(3)] == [SENTENCE, f" {OTHER_SENTENCE}", f" {SENTENCE}"]


def test_cancel_discards_what_is_not_final(socket, say):
    socket.send("start")
    socket.stream(say(SENTENCE))
    socket.until("partial")
    socket.send("cancel")
    final, done = socket.until("done")[-2:]
    assert (final["type"], final["text"], done["text"]) == ("final", "", "")
    assert socket.dictate(say(OTHER_SENTENCE)).text == OTHER_SENTENCE


def test_clients_at_once_get_their_own_text(daemon, say):
    def dictate(audio):
        with Socket(daemon) as socket:
            return socket.dictate(audio, paced=True).text

    texts = [SENTENCE, OTHER_SENTENCE] * 2
    with ThreadPoolExecutor(len(texts)) as pool:
        assert list(pool.map(dictate, [say(text) for text in texts])) == texts


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (b"\0\0", "send start first"),
        ("{", "not valid JSON"),
        pytest.param("[" * 100_000, "not valid JSON", id="deep"),
        ('{"type": "start", "prompt": "\\ud800"}', "not valid JSON"),
        ("[]", "JSON object"),
        ({}, "type is missing"),
        ({"type": "sing"}, "'sing' is unknown"),
        ({"type": "stop"}, "no take"),
        ({"type": "start", "colour": "red"}, "'colour' is unknown"),
        ({"type": "start", "sample_rate": 100}, "'sample_rate'"),
        ({"type": "start", "mode": "loud"}, "'mode'"),
        ({"type": "start", "language": "xx"}, "'xx' is not a Whisper language"),
        ({"type": "start", "language": "yue"}, "does not know the language 'yue'"),
        ({"type": "start", "prompt": 5}, "'prompt'"),
    ],
)
def test_a_bad_frame_is_named_and_the_connection_goes_on(socket, frame, cause):
    socket.raw.send(json.dumps(frame) if isinstance(frame, dict) else frame)
    (error,) = socket.until("error", 10)
    assert cause in error["message"] and error["take"] == 0
    assert socket.dictate(silence(0.1)).text == ""


def test_a_bad_frame_in_mid_take_loses_nothing(socket, say):
    first, second = np.array_split(say(SENTENCE), 2)
    socket.send("start")
    socket.stream(first)
    socket.send("start")
    assert socket.until("error")[-1]["code"] == "busy"
    socket.stream(second)
    socket.send("stop")
    assert socket.until("done")[-1]["text"] == SENTENCE


def test_recorded_english_is_accurate(socket, corpus):
    clips = spread([clip for clip in corpus if clip.language == "en" and clip.text], 30)
    assert error_rate((clip, socket.dictate(clip.audio, before="").text) for clip in clips) < 14
