import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from quoth.dictation.segmenter import PRE_ROLL_SECONDS, Segmenter
from quoth.recognition import FRAME

PRE_ROLL_FRAMES = int(PRE_ROLL_SECONDS * 16_000) // FRAME

LOUD = np.resize(np.float32([0.5, -0.5]), FRAME)
QUIET = LOUD / 100


def segment(runs, continuous=False):
    """`runs` holds (frames, chance of speech), and optionally the frames' samples."""
    segmenter = Segmenter(continuous)
    for frames, speech, *samples in runs:
        for _ in range(frames):
            segmenter.push(samples[0] if samples else LOUD, speech)
    segmenter.close()
    return list(segmenter.closed)


@given(
    st.lists(st.tuples(st.sampled_from([1, 2, 5, 20, 300, 1100]), st.sampled_from([0, 0.2, 0.9])), max_size=12),
    st.booleans(),
)
def test_speech_is_covered_once_in_segments_of_at_most_thirty_seconds(runs, continuous):
    segments = segment(runs, continuous)
    kept = [frame.start // FRAME for part in segments for frame in part.frames]
    chances = [speech for frames, speech in runs for _ in range(frames)]
    spoken = {i + k for i in range(len(chances) - 1) if chances[i] == chances[i + 1] == 0.9 for k in (0, 1)}
    assert kept == sorted(set(kept)) and spoken <= set(kept)
    assert all(0 < part.frames[-1].end - part.frames[0].start <= 480_000 for part in segments)
    assert [part.number for part in segments] == list(range(len(segments)))


def test_a_segment_opens_with_its_pre_roll():
    (only,) = segment([(100, 0), (20, 1)])
    assert only.frames[0].start == (101 - PRE_ROLL_FRAMES) * FRAME


def test_a_click_is_not_speech():
    assert segment([(10, 0), (1, 1), (10, 0)]) == []


def test_a_pause_ends_a_continuous_segment_and_is_shortened_in_a_held_one():
    runs = [(50, 1), (150, 0), (50, 1)]
    assert [part.cut for part in segment(runs, continuous=True)] == [False, False]
    (held,) = segment(runs)
    assert len(held.frames) < 120
    assert held.take_time(len(held.audio()) / 16_000) == 250 * FRAME / 16_000


def test_unbroken_speech_is_cut_where_it_is_quietest():
    first, second = segment([(600, 1), (6, 1, QUIET), (400, 1)])
    assert first.cut and 601 <= len(first.frames) <= 605 and len(first.frames) + len(second.frames) == 1006


def test_waiting_segments_merge_up_to_the_limit_but_not_with_the_one_being_decoded():
    segmenter = Segmenter(continuous=True)
    for speech in ([1] * 60 + [0] * 30) * 15:
        segmenter.push(LOUD, speech)
        segmenter.merge_waiting()
    assert [round((part.frames[-1].end - part.frames[0].start) / FRAME / 90) for part in segmenter.closed] == [1, 8, 6]
