"""Speech that Whisper skips is found and heard again; nothing else is."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.corpus import join
from bench.scoring import count_errors
from quoth.audio.vad import SpeechDetector
from quoth.recognition import FRAME, SAMPLE_RATE, Phrase, Request, Transcript
from quoth.whisper import transcription
from quoth.whisper.coverage import cut_beside_skipped, hear_in_halves
from quoth.whisper.decoding import Decoded
from tests.support import OTHER_SENTENCE, SENTENCE, hear, words

PER_SECOND = SAMPLE_RATE / FRAME


def speech(seconds, *pauses):
    times = np.arange(round(seconds * PER_SECOND)) / PER_SECOND
    return np.float32([not any(start <= time < end for start, end in pauses) for time in times])


def cut(tokenizer, times, speech, text=" word"):
    """`text` is repeated, with a token for each of `times`."""
    tokens = (tokenizer.encode(text) * len(times))[: len(times)]
    decoded = Decoded(tokens, [round(50 * time) for time in times], True, 0.0, 0.0, False, False, 0.0)
    return cut_beside_skipped(tokenizer, decoded, speech)


@pytest.mark.parametrize("heard", [np.r_[0:3:0.3], np.r_[3.5:7:0.3], np.r_[0:3:0.3, 6:7:0.3]])
def test_the_cut_is_in_the_pause_beside_what_was_skipped(tokenizer, heard):
    assert 3 < cut(tokenizer, heard, speech(7, (1, 1.1), (3, 3.5))) < 3.5


def test_a_pause_is_not_skipped_speech(tokenizer):
    assert cut(tokenizer, np.r_[0:3:0.3, 6:7:0.3], speech(7, (3, 6))) is None


def test_punctuation_covers_nothing(tokenizer):
    times = np.r_[0:7:0.8]
    assert cut(tokenizer, times, speech(7)) is None
    assert cut(tokenizer, times, speech(7), " word,") is not None


def test_attention_that_does_not_follow_the_speech_is_ignored(tokenizer):
    assert cut(tokenizer, [0.1] * 20, speech(7)) is None


@given(times=st.lists(st.floats(0, 30), max_size=8), frames=st.lists(st.booleans(), min_size=1, max_size=40))
def test_a_cut_leaves_speech_on_both_sides(tokenizer, times, frames):
    chances = np.repeat(np.float32(frames), 10)
    if (found := cut(tokenizer, times, chances)) is not None:
        assert all(side.any() for side in np.split(chances, [round(found * PER_SECOND)]))


def halves(whole, first, second):
    """The text, and what each half was asked."""
    request, asked = Request(np.ones(6 * SAMPLE_RATE, np.float32), speech=speech(6), history="Before."), []

    def said(text):
        return Transcript((Phrase(text, 0, 0),) if text else (), "de")

    def hear_part(part, start):
        asked.append(part)
        return said(second if start else first)

    return hear_in_halves(request, said(whole), 2.0, hear_part).text, asked


def test_halves_replace_the_whole_only_if_they_say_more():
    assert halves(" Two.", " One, and more.", " Two.")[0] == "One, and more. Two."
    assert halves(" One, two.", " One.", " Too, um.")[0] == "One, two."
    assert halves(" Two.", " la" * 100, " Two.")[0] == "Two."


def test_only_the_first_text_continues_the_history_and_only_a_long_half_may_change_language():
    asked = halves(" Two.", " One.", " Two.")[1]
    assert [(part.seconds, part.history, part.languages) for part in asked] == [(2, "Before.", ("de",)), (4, "", ())]
    assert halves(" Two.", "", " Two.")[1][1].history == "Before."


def chances(audio):
    return np.float32([chance for _, chance in SpeechDetector("silero", SAMPLE_RATE).all_frames([audio])])


@pytest.mark.parametrize("timestamps", [False, True])
def test_whole_text_is_heard_once(engine, say, monkeypatch, timestamps):
    monkeypatch.setattr(transcription, "hear_in_halves", None)
    audio = say(both := f"{SENTENCE} {OTHER_SENTENCE}")
    assert words(hear(engine, audio, speech=chances(audio), timestamps=timestamps).text) == words(both)


def test_recorded_sentences_that_whisper_skips_are_found(engine, corpus):
    """Two voices on two subjects, which is when it skips most. Without the VAD's chances nothing is checked."""
    clips = [clip for clip in corpus if clip.language in ("fr", "zh") and clip.seconds < 7]
    pairs = [
        join([a], a.seconds + b.seconds, b)
        for a, b in zip(clips[::2], clips[1::2], strict=False)
        if a.language == b.language
    ]
    gains = []
    for pair in pairs:
        texts = (
            hear(engine, pair.audio, speech=each, languages=(pair.language,)).text
            for each in (None, chances(pair.audio))
        )
        unchecked, checked = (count_errors(pair, text)[0] for text in texts)
        gains.append(unchecked - checked)
    assert max(gains) >= 5 and min(gains) >= 0
