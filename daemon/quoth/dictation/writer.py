"""Turns a take's transcripts into text that can simply be concatenated."""

from quoth.dictation import joining
from quoth.dictation.context import Context
from quoth.dictation.replacements import Replacements
from quoth.recognition import Transcript


class Writer:
    def __init__(self, context: Context, replacements: Replacements, after: str) -> None:
        self._context = context
        self._replacements = replacements
        self._after = after
        self._inserting = joining.sentence_goes_on(after)
        # Closing punctuation that waits to see whether the sentence goes on.
        self._withheld = ""
        self._pieces: list[str] = []

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def preview(self, text: str, opens_with_name: bool) -> str:
        """How `text` would read if it came next."""
        heard = joining.tidy(text)
        if not heard:
            return ""
        closing = "" if joining.continues_sentence(heard) else self._withheld
        replaced = self._replacements.apply(heard)
        # A replacement with a capital of its own is a name.
        keep_capital = opens_with_name or (heard[:1].islower() and replaced[:1].isupper())
        return closing + joining.join(self._context.text + closing, replaced, keep_capital)

    def write(self, text: str, transcript: Transcript, opens_with_name: bool, cut: bool) -> str:
        written = self.preview(text, opens_with_name)
        if written:
            written, self._withheld = joining.split_closing(written) if cut or self._inserting else (written, "")
            self._pieces.append(written)
            self._context.add(written, transcript.language, transcript.trusted)
        return written

    def finish(self) -> str:
        """What is still owed once no more speech will come."""
        if not self._pieces:
            return ""
        owed = "" if self._inserting else self._withheld
        owed += joining.space_between(self._context.text + owed, self._after)
        self._withheld = ""
        self._pieces.append(owed)
        self._context.text += owed
        self._context.history += owed if self._context.history else ""
        return owed
