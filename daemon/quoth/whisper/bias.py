"""Leans the decoder towards the glossary's terms. The prompt alone leaves many of them misspelt."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Self

import regex

from quoth.recognition import Floats
from quoth.scripts import UNSPACED
from quoth.whisper.tokenizer import Tokenizer

# Log-odds for a term's first token, and for each next one once the text has begun it.
OPENING = 2.0
CONTINUING = 4.0
# A longer stretch between commas is prose, which shows a style and is not expected again.
MAX_TERM_WORDS = 3


class Bias:
    def __init__(self, terms: Iterable[list[int]] = ()) -> None:
        self._terms = list(terms)
        self._following: defaultdict[tuple[int, ...], list[int]] = defaultdict(list)
        for term in self._terms:
            for index, token in enumerate(term):
                self._following[tuple(term[:index])].append(token)
        self._longest = max(map(len, self._terms), default=0)

    @classmethod
    def towards(cls, tokenizer: Tokenizer, glossary: str) -> Self:
        pieces = (piece.strip() for piece in regex.split(r"[,;、，。\n]|[.!?](?!\S)", glossary))
        terms = (piece for piece in pieces if 0 < len(piece.split()) <= MAX_TERM_WORDS)
        spelt = (tokenizer.encode(term if regex.match(UNSPACED, term) else " " + term) for term in terms)
        # A single token would be complete at once, with no second to prove it.
        return cls(term for term in spelt if len(term) > 1)

    def apply(self, logits: Floats, sampled: Sequence[int]) -> Floats:
        if not self._terms:
            return logits
        biased = logits.copy()
        for length in range(min(self._longest, len(sampled)) + 1):
            if tokens := self._following.get(tuple(sampled[len(sampled) - length :])):
                biased[tokens] = logits[tokens] + (CONTINUING if length else OPENING)
        return biased

    def corrected(self, tokens: list[int], swayed: Iterable[int]) -> "Bias | None":
        """If it swayed the text into a term that was then not finished: the bias for a second try."""
        places = ((start, term) for term in self._terms for start, token in enumerate(tokens) if token == term[0])
        whole = [(start, term) for start, term in places if tokens[start : start + len(term)] == term]
        if all(any(0 <= place - start < len(term) for start, term in whole) for place in swayed):
            return None
        kept = [term for term in self._terms if any(term is found for _, found in whole)]
        return Bias(kept if len(kept) < len(self._terms) else ())
