"""What the user's settings say where a take's options are silent."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from quoth.dictation.chinese import ChineseScript
from quoth.dictation.commands import Commands
from quoth.dictation.options import TakeOptions
from quoth.dictation.replacements import Replacements


@dataclass(frozen=True, repr=False)
class Defaults:
    languages: tuple[str, ...] = ()
    likely_language: str = "en"
    glossary: str = ""
    replacements: Replacements = field(default_factory=lambda: Replacements({}))
    commands: Mapping[str, Commands] = field(default_factory=dict)  # by language
    chinese_script: ChineseScript = "simplified"

    def languages_for(self, options: TakeOptions) -> tuple[str, ...]:
        return self.languages if options.language is None else options.language
