"""What the user's settings say where a take's options are silent."""

from dataclasses import dataclass, field

from quoth.dictation.replacements import Replacements


@dataclass(frozen=True, repr=False)
class Defaults:
    languages: tuple[str, ...] = ()
    likely_language: str = "en"
    glossary: str = ""
    replacements: Replacements = field(default_factory=lambda: Replacements({}))
