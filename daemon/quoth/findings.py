"""What a check of `quoth doctor` reports."""

from dataclasses import dataclass
from typing import Literal, Self

from quoth.errors import QuothError


@dataclass(frozen=True)
class Finding:
    """Users send these to others, so none holds dictated text."""

    part: str
    # "absent" is for what Quoth works without, such as an NPU.
    state: Literal["ok", "absent", "failed"]
    detail: str
    fix: str = ""

    @classmethod
    def of(cls, part: str, error: QuothError) -> Self:
        """An error's message is its cause, a semicolon and its fix."""
        cause, _, fix = error.message.partition("; ")
        return cls(part, "failed", cause, fix[:1].upper() + fix[1:])
