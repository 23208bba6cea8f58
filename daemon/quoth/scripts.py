"""What joining and splitting text needs to know about writing systems."""

import regex

# Characters of scripts that put no space between words, with their punctuation. Korean has spaces.
UNSPACED = (
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
    r"\u3000-\u303f\u30fb\u30fc\uff00-\uffef]"
)
SENTENCE_END = r"[.!?…。！？؟।]"
_LETTER = rf"(?:(?!{UNSPACED})\w)"
# Where a word may start or end: anywhere in an unspaced script.
BOUNDARY = rf"(?:(?<!{_LETTER})|(?!{_LETTER}))"

_WORD = regex.compile(rf"\s*(?:{UNSPACED}[\p{{M}}\p{{P}}]*|(?:(?!{UNSPACED})\S)+)")


def words(text: str) -> list[str]:
    """Words with the space before them and their punctuation; single characters in unspaced scripts."""
    return _WORD.findall(text)


def letters(text: str) -> str:
    """Without capitals and punctuation, to compare what was said."""
    return regex.sub(r"\W+", " ", text.casefold()).strip()
