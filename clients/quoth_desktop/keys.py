"""Key codes, and how a limited number of keys is shared out among the characters of a text."""

from collections.abc import Container, Iterator, Sequence

# The evdev codes of digits, letters and punctuation. No others may carry text: Chromium takes the Backspace key for
# Backspace whatever the layout says, and likewise Tab, Enter and the rest.
PRINTING_KEYS = [*range(2, 14), *range(16, 28), *range(30, 42), *range(43, 54)]
SHIFT, SPACE_BAR, INSERT = 42, 57, 110
XKB_OFFSET = 8  # from an evdev code to that of XKB and X11


def assign_keys(text: str, keys: Sequence[int], mapped: Container[str]) -> Iterator[tuple[str, dict[str, int]]]:
    """Cut `text` into runs, each with a key for every character that is not `mapped` already."""
    start, assigned = 0, dict[str, int]()
    for position, character in enumerate(text):
        if character not in mapped and character not in assigned:
            if len(assigned) == len(keys):
                yield text[start:position], assigned
                start, assigned = position, {}
            assigned[character] = keys[len(assigned)]
    yield text[start:], assigned


def bursts(text: str, size: int = 16) -> Iterator[str]:
    """Short enough that few keys go astray if the focus moves, and that no window's queue overflows."""
    return (text[start : start + size] for start in range(0, len(text), size))
