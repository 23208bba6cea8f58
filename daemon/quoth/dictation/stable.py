"""Tells the part of a partial that has settled from the part that may still change."""

from difflib import SequenceMatcher
from itertools import takewhile

from quoth.scripts import words


class StableText:
    """A word is stable once two partials in a row agree on it, and neither ends with it."""

    def __init__(self) -> None:
        self._stable: list[str] = []
        self._tentative: list[str] = []

    def update(self, text: str) -> tuple[str, str]:
        rest = words_after(self._stable, words(text))
        pairs = zip(rest[:-1], self._tentative[:-1], strict=False)
        agreed = [new for new, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]
        self._stable += agreed
        self._tentative = rest[len(agreed) :]
        return "".join(self._stable), "".join(self._tentative)


def words_after(known: list[str], heard: list[str]) -> list[str]:
    """The words that follow the known ones, even if those are now heard differently."""
    blocks = SequenceMatcher(None, _bare(known), _bare(heard), autojunk=False).get_matching_blocks()[:-1]
    shift = blocks[-1].b - blocks[-1].a if blocks else 0
    return heard[len(known) + shift :]


def _bare(spelt: list[str]) -> list[str]:
    return ["".join(filter(str.isalnum, word)).casefold() for word in spelt]
