"""Which tokens may come next. Each rule rules out tokens by setting their logits to minus infinity."""

from collections.abc import Callable, Sequence

import numpy as np

from quoth.recognition import Floats
from quoth.whisper.tokenizer import TIMESTAMPS_PER_SECOND, Tokenizer

# `sampled` holds only what the model has produced, never the prompt or the task.
Rule = Callable[[Tokenizer, Floats, Sequence[int]], None]

END_MARGIN = 2.0  # log-odds


def log_sum_exp(logits: Floats) -> float:
    top = float(logits.max())
    return top if top == -np.inf else top + float(np.log(np.exp(logits - top).sum()))


def only_speech(tokenizer: Tokenizer, logits: Floats, sampled: Sequence[int]) -> None:
    logits[tokenizer.non_speech] = -np.inf
    logits[tokenizer.end + 1 : tokenizer.first_timestamp] = -np.inf


def no_blank_start(tokenizer: Tokenizer, logits: Floats, sampled: Sequence[int]) -> None:
    if not sampled:
        logits[[tokenizer.space, tokenizer.end]] = -np.inf


def no_timestamps(tokenizer: Tokenizer, logits: Floats, sampled: Sequence[int]) -> None:
    logits[tokenizer.first_timestamp :] = -np.inf


def open_within_a_second(tokenizer: Tokenizer, logits: Floats, sampled: Sequence[int]) -> None:
    if not sampled:
        logits[: tokenizer.first_timestamp] = -np.inf
        logits[tokenizer.first_timestamp + TIMESTAMPS_PER_SECOND + 1 :] = -np.inf


def timestamps_pair_up_and_advance(tokenizer: Tokenizer, logits: Floats, sampled: Sequence[int]) -> None:
    """A phrase is an opening timestamp, some text, and a later closing one."""
    first = tokenizer.first_timestamp
    stamps = [token for token in sampled if token >= first]
    if not stamps:
        return
    if sampled[-1] < first:  # inside a phrase
        logits[first : stamps[-1] + 1] = -np.inf
    elif len(stamps) % 2:  # one has just opened
        logits[first:] = -np.inf
    else:  # one has just closed
        logits[: tokenizer.end] = -np.inf
        logits[first : stamps[-1]] = -np.inf


def timestamps_vote_together(tokenizer: Tokenizer, logits: Floats, sampled: Sequence[int]) -> None:
    """The chance of a boundary is spread over many timestamps, so their sum competes with the text."""
    first = tokenizer.first_timestamp
    if log_sum_exp(logits[first:]) > logits[:first].max():
        logits[:first] = -np.inf


def go_on_if_in_doubt(tokenizer: Tokenizer, logits: Floats) -> int:
    """The token to take where the end is the likeliest.

    Whisper is tempted to end after any sentence, which loses the rest. Where it is right, no
    particular word comes close; where one does, that word is in the audio.
    """
    best = int(logits[: tokenizer.end].argmax())
    return best if logits[best] > logits[tokenizer.end] - END_MARGIN else tokenizer.end


PLAIN: tuple[Rule, ...] = (only_speech, no_blank_start, no_timestamps)
TIMED: tuple[Rule, ...] = (
    only_speech,
    open_within_a_second,
    timestamps_pair_up_and_advance,
    timestamps_vote_together,
)
