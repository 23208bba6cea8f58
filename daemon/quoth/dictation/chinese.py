"""Keeps Chinese to one script. Whisper drifts between the two, even within a sentence."""

from functools import cache
from typing import Any, Literal

ChineseScript = Literal["simplified", "traditional"]


@cache
def _converter(script: ChineseScript) -> Any:
    from opencc import OpenCC

    return OpenCC("t2s" if script == "simplified" else "s2tw")


def in_script(text: str, script: ChineseScript) -> str:
    return str(_converter(script).convert(text))
