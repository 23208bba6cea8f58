"""Leans the decoder towards the glossary's terms. The prompt alone leaves many of them misspelt."""

from collections import defaultdict
from collections.abc import Sequence

import regex

from quoth.dictation.scripts import UNSPACED
from quoth.recognition import Floats
from quoth.whisper.tokenizer import Tokenizer

# Log-odds for a term's first token, and for each next one once the text has begun it.
OPENING = 1.5
CONTINUING = 3.0
# A longer stretch between commas is prose, which shows a style and is not expected again.
MAX_TERM_WORDS = 3


class Bias:
    def __init__(self, tokenizer: Tokenizer, glossary: str) -> None:
        terms = [term.strip() for term in regex.split(r"[,;、，。\n]|[.!?](?!\S)", glossary)]
        following: defaultdict[tuple[int, ...], set[int]] = defaultdict(set)
        for term in (term for term in terms if 0 < len(term.split()) <= MAX_TERM_WORDS):
            tokens = tokenizer.encode(term if regex.match(UNSPACED, term) else " " + term)
            for index, token in enumerate(tokens):
                following[tuple(tokens[:index])].add(token)
        self._following = {begun: list(tokens) for begun, tokens in following.items()}
        self._longest = max(map(len, following), default=0)

    def apply(self, logits: Floats, sampled: Sequence[int]) -> Floats:
        if not self._following:
            return logits
        biased = logits.copy()
        for length in range(min(self._longest, len(sampled)) + 1):
            if tokens := self._following.get(tuple(sampled[len(sampled) - length :])):
                biased[tokens] = logits[tokens] + (CONTINUING if length else OPENING)
        return biased
