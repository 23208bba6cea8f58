"""Fits recognised text to what stands before and after it."""

import regex

from quoth.scripts import SENTENCE_END, UNSPACED

_CLOSING = regex.compile(rf"{SENTENCE_END}+$")
_SENTENCE_START = regex.compile(rf"(?:^|\n|{SENTENCE_END}[\"'\p{{Pf}}\p{{Pe}}“]*)[\s\p{{Ps}}\p{{Pi}}\"¿¡*•#>-]*\Z")
_NO_SPACE_AFTER = regex.compile(rf"(?:^|[\s\p{{Ps}}¿¡/]|(?:^|\s)[\"'\p{{Pi}}]|\w-|{UNSPACED})\Z")
_NO_SPACE_BEFORE = regex.compile(rf"$|[\s\p{{Pe}}\p{{Pf}},;:%،]|{SENTENCE_END}|{UNSPACED}")
_SENTENCE_GOES_ON = regex.compile(rf"[^\S\n]*(?:[\p{{Ll}}\p{{Lo}}\p{{N}}\p{{Pe}},;:،，、]|I\b|{SENTENCE_END})")
_CJK = r"[\p{Han}\p{Hiragana}\p{Katakana}\u3001-\u303f\u30fc\uff00-\uffef]"
_STRAY_SPACE = regex.compile(rf"(?<={_CJK}) (?={_CJK})")
_FIRST_LETTER = regex.compile(r"^(\W*)(\p{L})")


def tidy(text: str) -> str:
    """One line with no control characters: dictated text must never act as a key or an escape."""
    return _STRAY_SPACE.sub("", " ".join(regex.sub(r"\p{Cc}", " ", text).split()))


def space_between(left: str, right: str) -> str:
    return "" if _NO_SPACE_AFTER.search(left[-4:]) or _NO_SPACE_BEFORE.match(right) else " "


def join(before: str, text: str, opens_with_name: bool) -> str:
    """`text` with the leading space and the first letter that it needs after `before`."""
    if _SENTENCE_START.search(before[-40:]):
        if not regex.match(r"\W*\p{Ll}+\p{Lu}", text):  # iPhone
            text = _FIRST_LETTER.sub(lambda found: found[1] + found[2].upper(), text)
    elif not opens_with_name:
        text = _FIRST_LETTER.sub(lambda found: found[1] + found[2].lower(), text)
    return space_between(before, text) + text


def split_closing(text: str) -> tuple[str, str]:
    """The text, and the punctuation that closes its last sentence."""
    body = _CLOSING.sub("", text).rstrip()
    return body, text[len(body) :]


def sentence_goes_on(after: str) -> bool:
    """Whether the text right of the cursor belongs to the same sentence."""
    return bool(_SENTENCE_GOES_ON.match(after))
