"""The user's own spellings."""

from collections.abc import Mapping

import regex

from quoth.dictation.scripts import UNSPACED

_LETTER = rf"(?:(?!{UNSPACED})\w)"
_BOUNDARY = rf"(?:(?<!{_LETTER})|(?!{_LETTER}))"


class Replacements:
    """Replaces whole words in any case, longest first. A lower-case replacement keeps a capital."""

    def __init__(self, table: Mapping[str, str]) -> None:
        self._table = {" ".join(heard.casefold().split()): written for heard, written in table.items()}
        self._pattern = regex.compile(
            rf"{_BOUNDARY}\L<heard>{_BOUNDARY}", regex.IGNORECASE | regex.FULLCASE, heard=list(self._table)
        )

    def apply(self, text: str) -> str:
        return self._pattern.sub(self._replace, text) if self._table else text

    def _replace(self, found: regex.Match[str]) -> str:
        written = self._table.get(found[0].casefold(), found[0])
        if found[0][0].isupper() and written.islower():
            return written[0].upper() + written[1:]
        return written
