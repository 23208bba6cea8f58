"""The formats of a file's transcript. Each yields its text as soon as it has it."""

import html
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import regex

from quoth.dictation.events import Final
from quoth.scripts import SENTENCE_END


def as_text(name: str, finals: Iterable[Final]) -> Iterator[str]:
    yield from (final.text for final in finals)
    yield "\n"


def as_json(name: str, finals: Iterable[Final]) -> Iterator[str]:
    timed = list(cues(finals))
    result = {
        "file": name,
        "text": "".join(cue.text for cue in timed),
        "language": next(iter(languages_of(timed)), None),
        "segments": [{"start": c.start, "end": c.end, "language": c.language, "text": c.text} for c in timed],
    }
    yield json.dumps(result, ensure_ascii=False) + "\n"


def as_srt(name: str, finals: Iterable[Final]) -> Iterator[str]:
    for number, cue in enumerate(cues(finals), 1):
        yield f"{number}\n{_clock(cue.start, ',')} --> {_clock(cue.end, ',')}\n{cue.text.strip()}\n\n"


def as_vtt(name: str, finals: Iterable[Final]) -> Iterator[str]:
    yield "WEBVTT\n\n"
    for cue in cues(finals):
        yield f"{_clock(cue.start, '.')} --> {_clock(cue.end, '.')}\n{html.escape(cue.text.strip(), False)}\n\n"


FORMATS: dict[str, Callable[[str, Iterable[Final]], Iterator[str]]] = {
    "text": as_text,
    "json": as_json,
    "srt": as_srt,
    "vtt": as_vtt,
}


def languages_of(finals: Iterable[Final]) -> list[str]:
    """The most spoken first."""
    return [language for language, _ in Counter(final.language for final in finals if final.text).most_common()]


def cues(finals: Iterable[Final]) -> Iterator[Final]:
    """Finals, with punctuation that was withheld at a cut moved back to its sentence."""
    held: Final | None = None
    for final in finals:
        if held and (closing := regex.match(rf"{SENTENCE_END}+|,", final.text)):
            held = replace(held, text=held.text + closing[0])
            final = replace(final, text=final.text[closing.end() :])
        if final.text.strip():
            if held:
                yield held
            held = final
    if held:
        yield held


def _clock(seconds: float, point: str) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds // 1000:02}{point}{milliseconds % 1000:03}"
