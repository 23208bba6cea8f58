"""Decides whether a sentence really ended where its audio was cut.

Whisper closes nearly all audio with a full stop, and after a full stop it starts a sentence. But
its decoder is a language model too, and can be asked which way the two sides read best.
"""

import numpy as np
import regex

from quoth.recognition import Cancellation
from quoth.whisper.network import Decoder
from quoth.whisper.rules import log_sum_exp
from quoth.whisper.tokenizer import Tokenizer

TOKENS_BEFORE = 14
WORDS_AFTER = 3
# Log-odds in favour of the end that the model heard.
HEARD_END = 1.0


def opening_words(text: str) -> str:
    """What `choose_seam` looks at; empty in scripts without capitals, where it has nothing to go by."""
    return " ".join(text.split()[:WORDS_AFTER]) if regex.match(r"[\p{Lu}\p{Ll}]", text) else ""


def choose_seam(
    decoder: Decoder,
    tokenizer: Tokenizer,
    language: str,
    before: str,
    closing: str,
    opening: str,
    is_name: bool,
    cancellation: Cancellation,
) -> str:
    """What belongs between `before` and `opening`: `closing`, a comma or nothing."""
    known = [*tokenizer.task(language, timestamps=False), *tokenizer.encode(before)[-TOKENS_BEFORE:]]
    position = 0

    def log_probability(text: str) -> float:
        nonlocal position
        tokens = tokenizer.encode(text)
        fed = known[position:] + tokens[:-1]
        rows = decoder.feed(fed, position, range(len(fed) - len(tokens), len(fed)), cancellation)
        position = len(known) - 1
        return sum(float(row[token]) - log_sum_exp(row) for row, token in zip(rows, tokens, strict=True))

    inside = opening if is_name else opening[0].lower() + opening[1:]
    comma, nothing = log_probability(f", {inside}"), log_probability(f" {inside}")
    # A small first letter, written after a full stop, already says that the sentence goes on.
    if opening[0].isupper() and log_probability(f"{closing} {opening}") + HEARD_END > np.logaddexp(comma, nothing):
        return closing
    return "," if comma > nothing else ""
