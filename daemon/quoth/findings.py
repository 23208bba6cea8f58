"""What a check of `quoth doctor` reports."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """Users send these to others, so none holds a name, a home folder or dictated text."""

    part: str
    # "absent" is for what Quoth works without, such as an NPU.
    state: Literal["ok", "absent", "failed"]
    detail: str
    fix: str = ""
