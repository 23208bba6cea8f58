import hashlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quoth.audio.vad import SILERO_FILE, SpeechDetector
from quoth.dictation.segmenter import Segmenter
from tests.support import SENTENCE, silence


def segments(audio, vad="silero"):
    segmenter = Segmenter(continuous=True)
    for frame, speech in SpeechDetector(vad, 16_000).frames(audio, last=True):
        segmenter.push(frame, speech)
    segmenter.close()
    return [(part.frames[0].start / 16_000, part.frames[-1].end / 16_000) for part in segmenter.closed]


def test_the_model_is_the_one_that_silero_published_in_6_2_1():
    digest = hashlib.sha256(SILERO_FILE.read_bytes()).hexdigest()
    assert digest == "7ed98ddbad84ccac4cd0aeb3099049280713df825c610a8ed34543318f1b2c49"


@pytest.mark.parametrize("vad", ["silero", "webrtc"])
@pytest.mark.parametrize("gain", [1, 0.03])
def test_speech_is_found_loud_or_quiet(say, vad, gain):
    speech = say(SENTENCE) * np.float32(gain)
    ((start, end),) = segments(np.concatenate([silence(2), speech, silence(2)]), vad)
    assert 1.5 < start < 2 and abs(end - 2 - len(speech) / 16_000) < 0.4


def test_silence_hum_and_hiss_are_not_speech():
    hum = np.sin(np.arange(80_000, dtype=np.float32) * 2 * np.pi * 50 / 16_000) / 5
    hiss = np.random.default_rng(0).standard_normal(80_000, np.float32) / 20
    assert segments(silence(5)) == segments(hum) == segments(hiss) == []


@settings(max_examples=25)
@given(rate=st.sampled_from([8000, 16_000, 44_100, 192_000]), cuts=st.lists(st.integers(0, 8000), max_size=8))
def test_no_sample_depends_on_how_the_stream_is_cut(rate, cuts):
    def through(pieces):
        detector = SpeechDetector("silero", rate)
        frames = [frame for piece in pieces for frame, _ in detector.frames(piece)]
        return np.concatenate([*frames, *(frame for frame, _ in detector.frames(audio[:0], last=True))])

    audio = np.random.default_rng(0).standard_normal(rate, np.float32)
    result = through(np.split(audio, sorted(cuts)))
    assert len(result) == 16_000
    np.testing.assert_allclose(result, through([audio]), atol=1e-5)


def test_every_recorded_single_word_is_found(corpus):
    single = [clip for clip in corpus if clip.language == "en" and len(clip.text.split()) == 1]
    assert single and [clip.name for clip in single if not segments(clip.audio)] == []
