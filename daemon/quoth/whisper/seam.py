"""Judges how a text joins the unfinished sentence before it.

Whisper closes nearly all audio with a full stop, and tends to open it with a capital. But its
decoder is a language model too, and can be asked which way the two sides read best.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
import regex

from quoth.recognition import Cancellation
from quoth.whisper.network import Decoder
from quoth.whisper.rules import log_sum_exp
from quoth.whisper.tokenizer import Tokenizer

TOKENS_BEFORE = 14
WORDS_AFTER = 3
# Log-odds in favour of the end that the model heard, and against a usual word being a name.
HEARD_END = 1.0
NOT_A_NAME = 2.0


def opening_words(text: str) -> str:
    """What `judge_seam` looks at; empty in scripts without capitals, where it has nothing to go by."""
    return " ".join(text.split()[:WORDS_AFTER]) if regex.match(r"[\p{Lu}\p{Ll}]", text) else ""


def opens_with_name(text: str, glossary: str, is_name: Callable[[str], bool]) -> bool:
    """Whether the first word would have its capital in mid-sentence too."""
    first = regex.match(r"\W*(\p{Lu}\w*)", text)
    if not first:
        return False
    word = first[1]
    # A glossary of whole sentences capitalises ordinary words too, but only where one starts.
    listed = regex.search(rf"(?<![.!?]\s+)\b{word}\b(?<!^\w+(?= \p{{Ll}}))", glossary)
    return bool(listed) or word[1:] != word[1:].lower() or is_name(word)


def judge_seam(
    decoder: Decoder,
    tokenizer: Tokenizer,
    language: str,
    before: str,
    closing: str,
    opening: str,
    is_name: bool,
    cancellation: Cancellation,
) -> tuple[str, bool]:
    """What takes the place of `closing` (itself, a comma or nothing), and whether a name follows."""
    known = [*tokenizer.task(language, timestamps=False), *tokenizer.encode(before.rstrip())[-TOKENS_BEFORE:]]
    position = 0

    @cache
    def likelihood(text: str) -> float:
        nonlocal position
        tokens = tokenizer.encode(text)
        fed = known[position:] + tokens[:-1]
        rows = decoder.feed(fed, position, range(len(fed) - len(tokens), len(fed)), cancellation).logits
        position = len(known) - 1
        return sum(float(row[token]) - log_sum_exp(row) for row, token in zip(rows, tokens, strict=True))

    inside = opening if is_name else opening[0].lower() + opening[1:]
    between = ""
    if closing:
        comma, nothing = likelihood(f", {inside}"), likelihood(f" {inside}")
        # A small first letter, written after a full stop, already says that the sentence goes on.
        if opening[0].isupper() and likelihood(f"{closing} {opening}") + HEARD_END > np.logaddexp(comma, nothing):
            return closing, is_name
        between = "," if comma > nothing else ""
    if inside != opening:
        is_name = likelihood(f"{between} {opening}") > likelihood(f"{between} {inside}") + NOT_A_NAME
    return between, is_name
