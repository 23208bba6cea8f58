"""The user's own spellings."""

from collections.abc import Mapping

import regex

from quoth.scripts import BOUNDARY


class Replacements:
    """Replaces whole words in any case, longest first. A lower-case replacement keeps the capitals heard."""

    def __init__(self, table: Mapping[str, str]) -> None:
        self._table = {" ".join(heard.casefold().split()): written for heard, written in table.items()}
        self._pattern = regex.compile(
            rf"{BOUNDARY}\L<heard>{BOUNDARY}", regex.IGNORECASE | regex.FULLCASE, heard=list(self._table)
        )

    def apply(self, text: str) -> str:
        return self._pattern.sub(self._replace, text) if self._table else text

    def _replace(self, found: regex.Match[str]) -> str:
        written = self._table.get(found[0].casefold(), found[0])
        if not (found[0][0].isupper() and written.islower()):
            return written
        shouted = found[0].isupper() and len(found[0]) > 1 and " " not in written
        return written.upper() if shouted else written[0].upper() + written[1:]
