"""Spoken commands: words that write a line break or a punctuation mark."""

from collections.abc import Mapping

import regex

from quoth.dictation import joining
from quoth.scripts import BOUNDARY, SENTENCE_END

# What Whisper puts around a command, having taken it for a clause or a sentence.
_GUESSED = rf"(?:[ ,;:]|{SENTENCE_END})"
_GAP = regex.compile(r"[\s,'’-]+")


def _key(phrase: str) -> str:
    return _GAP.sub(" ", phrase.casefold()).strip()


class Commands:
    """Those of one language."""

    def __init__(self, table: Mapping[str, str]) -> None:
        self._table = {_key(said): written for said, written in table.items()}
        # An empty value turns a command off.
        longest_first = sorted(filter(self._table.get, self._table), key=len, reverse=True)
        said = "|".join(_GAP.pattern.join(map(regex.escape, key.split())) for key in longest_first) or "(?!)"
        self._pattern = regex.compile(rf"[¿¡]?{BOUNDARY}({said}){BOUNDARY}({_GUESSED}*)", regex.I | regex.FULLCASE)

    def ends_with_one(self, text: str) -> bool:
        return self._pattern.split(text)[1:][-1:] == [""]

    def apply(self, before: str, text: str) -> str:
        """`text`, which is already joined to `before`, with its commands carried out."""
        written, *rest = self._pattern.split(text)
        commanded = 0  # how much of `written` is safe from the next command
        for said, guessed, following in zip(rest[0::3], rest[1::3], rest[2::3], strict=True):
            mark = self._table[_key(said)]
            if regex.match(r" ?[\p{Ps}\p{Pi}¿¡\w]", mark):
                written += joining.space_between(before + written, mark)
            elif mark.startswith("\n"):
                written = written.rstrip(" ")
            else:
                written = written[:commanded] + regex.sub(rf"{_GUESSED}+\Z", "", written[commanded:])
            if written or mark.isspace() or not before.endswith(mark):  # the last final may have guessed it
                written += mark
            commanded = len(written)
            if following:
                is_name = not regex.search(SENTENCE_END, guessed) or bool(regex.match(r"I\b", following))
                written += joining.join(before + written, following, is_name)
        return written
