"""Finds speech that the text leaves out.

Whisper drops whole sentences, above all where the voice or the subject changes, and is no less sure
of the rest. But each token listens to the place where it was said, so a long stretch of speech that
no token listened to was not written down.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import regex

from quoth.recognition import CLEAR, FRAME, SAMPLE_RATE, Floats, Request, Transcript
from quoth.scripts import letters
from quoth.whisper import gates
from quoth.whisper.decoding import Decoded
from quoth.whisper.tokenizer import TIMESTAMPS_PER_SECOND, Tokenizer

_FRAME_SECONDS = FRAME / SAMPLE_RATE
# Between two tokens of a whole text lies at most a slow word.
SKIPPED_SECONDS = 1.2
# Where fewer tokens than this listen later than the one before, the model's attention tells nothing.
MIN_ADVANCING = 0.6
# The least speech worth a pass of its own.
MIN_PART_SECONDS = 0.3
PAUSE_FRAMES = 9
# What was skipped may be in another language, but only this much speech can show that.
OWN_LANGUAGE_SECONDS = 2.5
# More than another spelling of the same words would add.
SKIPPED_LETTERS = 10

_PUNCTUATION = regex.compile(r"[\p{P}\s]+")


def cut_beside_skipped(tokenizer: Tokenizer, decoded: Decoded, speech: Floats) -> float | None:
    """If speech was left out, the time of the best pause for parting it from the rest."""
    rows = [
        row
        for token, row in zip(decoded.tokens, decoded.heard_at, strict=True)
        if token < tokenizer.end and not _PUNCTUATION.fullmatch(tokenizer.decode([token]))
    ]
    if np.count_nonzero(np.diff(rows) > 0) < MIN_ADVANCING * (len(rows) - 2):
        return None
    heard = np.minimum(np.array(rows) / TIMESTAMPS_PER_SECOND / _FRAME_SECONDS, len(speech)).astype(int)
    bounds = np.unique([0, *heard, len(speech)])
    spoken_before = np.cumsum([0, *(speech > CLEAR)]) * _FRAME_SECONDS
    unheard = np.diff(spoken_before[bounds])
    longest = unheard.argmax()
    if unheard[longest] < SKIPPED_SECONDS:
        return None
    frames = np.arange(bounds[longest], bounds[longest + 1])
    frames = frames[np.minimum(spoken_before[frames], spoken_before[-1] - spoken_before[frames]) >= MIN_PART_SECONDS]
    around = np.convolve(speech, np.ones(PAUSE_FRAMES), "same")
    return float(frames[around[frames].argmin()] * _FRAME_SECONDS)


def hear_in_halves(
    request: Request, whole: Transcript, cut: float, hear: Callable[[Request, float], Transcript]
) -> Transcript:
    """The audio before and after `cut`, each with less to skip to; or `whole`, if that gains nothing."""

    def half(start: float, end: float) -> Transcript:
        part = request.part(start, end)
        languages = request.languages if part.clear_seconds >= OWN_LANGUAGE_SECONDS else (whole.language,)
        return hear(replace(part, languages=languages, likely_language=whole.language), start)

    first = half(0.0, cut)
    if first.phrases:
        request = replace(request, history="", withheld="")  # a short part would echo it
    second = half(cut, request.seconds)
    both = replace(
        first if first.phrases else second,
        phrases=first.phrases + second.phrases,
        language=whole.language,
        trusted=first.trusted and second.trusted,
    )
    # In bytes, so that a Chinese character counts for the syllable that it is.
    gained = len(letters(both.text).encode()) - len(letters(whole.text).encode())
    looping = gates.looping(first.text, cut) or gates.looping(second.text, request.seconds - cut)
    return both if gained >= SKIPPED_LETTERS and not looping else whole
