from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quoth.dictation.context import Context
from quoth.dictation.defaults import Defaults
from quoth.dictation.events import Done, Error, Final, Partial
from quoth.dictation.options import TakeOptions
from quoth.dictation.replacements import Replacements
from quoth.dictation.take import Take, Urgency
from quoth.errors import QuothError
from quoth.recognition import FRAME, Phrase, Transcript


def new_take(context=None, defaults=None, **options):
    return Take(1, TakeOptions(**options), defaults or Defaults(), context or Context())


def push(take, frames, speech):
    for _ in range(frames):
        take.segmenter.push(np.zeros(FRAME, np.float32), speech)


def heard(text, language="en", **more):
    return Transcript((Phrase(text, 0, 30),) if text else (), language, **more)


def finals(texts, context=None, defaults=None, **options):
    """The finals of a take whose segments are heard as `texts`. In a held take, all but the last are cut."""
    take = new_take(context, defaults, **options)
    for index, text in enumerate(texts):
        push(take, 700, 1)
        take.stop() if index == len(texts) - 1 else push(take, 30, 0)
        take.resolve(take.advance(), text if isinstance(text, Transcript) else heard(text))
        take.advance()
    return [event.text for event in take.pop_events() if isinstance(event, Final)]


@pytest.mark.parametrize(
    ("texts", "options", "expected"),
    [
        (["hello."], {}, ["Hello."]),
        (["To the park."], {"before": "I walked the dog"}, [" to the park."]),
        ([heard("London.", opens_with_name=True)], {"before": "I went to "}, ["London."]),
        (["then we left."], {"before": 'He said "stop."'}, [" Then we left."]),
        (["see above."], {"before": "Notes:\n"}, ["See above."]),
        (["See above."], {"before": "a note (", "after": ")"}, ["see above"]),
        (["Very old."], {"before": "the ", "after": "house"}, ["very old "]),
        (["It rained."], {"after": " Then it stopped."}, ["It rained."]),
        (["One.", "Two."], {"mode": "continuous"}, ["One.", " Two."]),
        (["We went.", heard("To the park.", seam="")], {}, ["We went", " to the park."]),
        (["If we go.", heard("Come along.", seam=",")], {}, ["If we go", ", come along."]),
        (["Did we go?", "We did."], {}, ["Did we go", "? We did."]),
        (["We went.", ""], {}, ["We went", "."]),
        (["今日は 晴れ。", "明日は雨。"], {"before": "はい。"}, ["今日は晴れ", "。明日は雨。"]),
        (["좋은 아침."], {"before": "안녕하세요."}, [" 좋은 아침."]),
        (["rm\n\x1b[2J now"], {"before": "x"}, [" rm [2J now"]),
    ],
)
def test_finals_are_joined(texts, options, expected):
    assert finals(texts, **options) == expected


def test_replacements_are_whole_words_in_any_case():
    defaults = Defaults(replacements=Replacements({"pipe wire": "PipeWire", "colour": "color", "東京": "Tokyo"}))
    assert finals(["Colour in Pipe Wire, colours, 東京へ"], defaults=defaults) == [
        "Color in PipeWire, colours, Tokyoへ"
    ]


def test_context_rolls_across_takes_until_before_replaces_it():
    def history(**options):
        take = new_take(context, **options)
        push(take, 30, 1)
        return take.request(take.advance()).history

    context = Context()
    assert finals(["One."], context) + finals(["Two."], context) == ["One.", " Two."]
    assert history() == "One. Two."
    assert history(before="Dear Sir,") == "Dear Sir,"
    finals([heard("la la la", trusted=False)], context)
    assert history() == ""


def test_a_stop_in_a_pause_needs_no_further_pass():
    take = new_take()
    push(take, 40, 1)
    assert take.advance().urgency is Urgency.PARTIAL
    push(take, 4, 0)
    job = take.advance()
    assert job.urgency is Urgency.EARLY_FINAL and take.request(job).final
    take.resolve(job, heard("Done."))
    push(take, 20, 0)
    take.stop()
    assert take.advance() is None and take.pop_events()[-1] == Done(1, "Done.")


def test_an_early_final_is_not_used_once_speech_has_resumed():
    take = new_take()
    push(take, 40, 1)
    push(take, 4, 0)
    take.resolve(take.advance(), heard("Half."))
    push(take, 3, 1)
    take.stop()
    assert take.advance().urgency is Urgency.FINAL and not take.done


def test_a_failed_final_is_reported_and_the_take_still_ends():
    take = new_take()
    push(take, 40, 1)
    take.stop()
    take.fail(take.advance(), QuothError("engine_failed", "It died."))
    take.advance()
    assert take.pop_events() == [Error(1, "engine_failed", "It died."), Done(1, "")]


TEXTS = st.lists(st.sampled_from(["a", "B", "c.", "日本", "。", "d,"]), max_size=6).map(" ".join)
STEPS = st.one_of(
    st.tuples(st.just("audio"), st.sampled_from([3, 25, 700]), st.sampled_from([0, 1])),
    st.tuples(st.just("engine"), TEXTS),
    st.tuples(st.just("engine"), TEXTS),
    st.tuples(st.sampled_from(["mode", "mode", "stop", "cancel"])),
)


@given(st.lists(STEPS, min_size=8, max_size=40))
def test_the_promises_hold_in_any_order_of_events(steps):
    take, running = new_take(), None
    for kind, *arguments in [*steps, ("stop",), *[("engine", "z.")] * 80]:
        if kind == "audio" and not take.stopped:
            push(take, *arguments)
        elif kind == "engine" and running:
            take.resolve(running, heard(*arguments))
            running = None
        elif kind == "mode":
            take.segmenter.continuous ^= True
        elif kind in ("stop", "cancel"):
            getattr(take, kind)()
        wanted = take.advance()
        running = running or wanted

    *events, done = take.pop_events()
    assert not any(isinstance(event, Done) for event in events)
    assert done == Done(1, "".join(event.text for event in events if isinstance(event, Final)))
    assert [event.segment for event in events] == sorted(event.segment for event in events)
    for number in {event.segment for event in events}:
        *partials, final = [event for event in events if event.segment == number]
        assert isinstance(final, Final) and all(isinstance(event, Partial) for event in partials)
        assert all(new.stable.startswith(old.stable) for old, new in pairwise(partials))
