"""Error rates after Whisper's normalisation."""

import unicodedata
from collections.abc import Iterable

import jiwer
from whisper_normalizer.basic import BasicTextNormalizer
from whisper_normalizer.english import EnglishTextNormalizer

from bench.corpus import Clip

_ENGLISH = EnglishTextNormalizer()
_OTHER = BasicTextNormalizer()


def units(text: str, language: str) -> list[str]:
    """Words; characters for Japanese and Chinese; Arabic without its vowel marks."""
    if language == "ar":
        text = "".join(character for character in text if unicodedata.category(character) != "Mn")
    words: list[str] = (_ENGLISH if language == "en" else _OTHER)(text).split()
    return list("".join(words)) if language in ("ja", "zh") else words


def count_errors(clip: Clip, heard: str) -> tuple[int, int]:
    """Errors, and the length of the reference."""
    said = units(clip.text, clip.language)
    result = jiwer.process_words(" ".join(said), " ".join(units(heard, clip.language)))
    return result.substitutions + result.deletions + result.insertions, len(said)


def error_rate(results: Iterable[tuple[Clip, str]]) -> float:
    """In percent, pooled over all clips."""
    errors, lengths = zip(*(count_errors(clip, heard) for clip, heard in results), strict=True)
    return float(100 * sum(errors) / sum(lengths))
