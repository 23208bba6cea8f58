"""Turns a take's transcripts into text that can simply be concatenated."""

from quoth.dictation import joining
from quoth.dictation.chinese import in_script
from quoth.dictation.context import Context
from quoth.dictation.defaults import Defaults
from quoth.recognition import Transcript


class Writer:
    def __init__(self, context: Context, defaults: Defaults, after: str) -> None:
        self._context = context
        self._defaults = defaults
        self._after = after
        self._inserting = joining.sentence_goes_on(after)
        # Closing punctuation that waits to see whether the sentence goes on.
        self.withheld = ""
        self._pieces: list[str] = []

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def preview(self, text: str, transcript: Transcript) -> str:
        """How `text`, which opens `transcript`, would read if it came next."""
        heard = joining.tidy(text)
        if not any(map(str.isalnum, heard)):
            return ""
        if transcript.language == "zh":
            heard = in_script(heard, self._defaults.chinese_script)
        seam = self.withheld if transcript.seam is None else transcript.seam
        replacements, commands = self._defaults.replacements, self._defaults.commands.get(transcript.language)
        # A replacement with a capital of its own is a name.
        is_name = transcript.opens_with_name or replacements.apply(heard[0].lower() + heard[1:])[:1].isupper()
        joined = seam + joining.join(self._context.text + seam, replacements.apply(heard), is_name)
        return commands.apply(self._context.text, joined) if commands else joined

    def write(self, text: str, transcript: Transcript, may_go_on: bool) -> str:
        """`may_go_on` says that the sentence might not end with this text."""
        written = self.preview(text, transcript)
        if written:
            commands = self._defaults.commands.get(transcript.language)
            guessed = (may_go_on or self._inserting) and not (commands and commands.ends_with_one(text.strip()))
            written, self.withheld = joining.split_closing(written) if guessed else (written, "")
            self._pieces.append(written)
            self._context.add(written, transcript.language, transcript.trusted)
        return written

    def finish(self) -> str:
        """What is still owed once no more speech will come."""
        if not self._pieces:
            return ""
        owed = "" if self._inserting else self.withheld
        owed += joining.space_between(self._context.text + owed, self._after)
        self.withheld = ""
        self._pieces.append(owed)
        self._context.text += owed
        self._context.history += owed if self._context.history else ""
        return owed
