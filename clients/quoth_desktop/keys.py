"""Shares out a limited number of keys among the characters of a text."""

from collections.abc import Container, Iterator, Sequence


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
