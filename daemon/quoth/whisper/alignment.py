"""Finds when each word was spoken, from where the decoder listens while it writes the word."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from quoth.recognition import Cancellation, Floats, Word
from quoth.scripts import words
from quoth.whisper.network import MAX_TOKENS, Decoder
from quoth.whisper.tokenizer import TIMESTAMPS_PER_SECOND, Tokenizer

_SMOOTHING_ROWS = 7


def time_words(
    decoder: Decoder,
    tokenizer: Tokenizer,
    language: str,
    phrases: Sequence[str],
    seconds: float,
    cancellation: Cancellation,
) -> list[list[Word]]:
    """The words of each phrase."""
    spelt = [words(phrase) for phrase in phrases]
    pieces = [tokenizer.encode(word) for phrase in spelt for word in phrase]
    task = tokenizer.task(language, timestamps=False)
    tokens = [*task, *(token for piece in pieces for token in piece)][:MAX_TOKENS]
    # A token is heard at the position before it; the last position hears the end.
    attention = decoder.feed(tokens, 0, range(len(task) - 1, len(tokens)), cancellation).attention
    starts = _path(_affinity(attention[..., : round(seconds * TIMESTAMPS_PER_SECOND)])) / TIMESTAMPS_PER_SECOND
    bounds = [float(starts[min(index, len(starts) - 1)]) for index in accumulate(map(len, pieces), initial=0)]
    times = pairwise(bounds)
    return [[Word(word, *next(times)) for word in phrase] for phrase in spelt]


def _affinity(attention: Floats) -> Floats:
    """How much more each token listens to each row than other tokens do, as (tokens, rows)."""
    attention = attention / (attention.sum(axis=-1, keepdims=True) + 1e-12)
    standard = (attention - attention.mean(axis=1, keepdims=True)) / (attention.std(axis=1, keepdims=True) + 1e-12)
    padded = np.pad(standard, ((0, 0), (0, 0), (_SMOOTHING_ROWS // 2,) * 2), "edge")
    smooth: Floats = np.median(sliding_window_view(padded, _SMOOTHING_ROWS, axis=-1), axis=-1).mean(axis=0)
    return smooth


def _path(affinity: Floats) -> Floats:
    """The row at which each token begins, when they share out the rows in order with the most affinity."""
    sums = np.pad(affinity.cumsum(axis=1), ((0, 0), (1, 0)))
    # gains[t][r]: the best total of the tokens before t if they end at row r, less what t would gain before r.
    best = np.where(np.arange(sums.shape[1]) == 0, 0, -np.inf)
    gains = []
    for row_sums in sums:
        gains.append(best - row_sums)
        best = np.maximum.accumulate(gains[-1]) + row_sums
    starts = [sums.shape[1] - 1]
    for gain in reversed(gains):
        starts.append(int(gain[: starts[-1] + 1].argmax()))
    return np.array(starts[:0:-1], np.float32)
