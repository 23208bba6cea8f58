"""Shares Whisper's prompt between the glossary and the text so far."""

from dataclasses import dataclass

import regex

from quoth.whisper.tokenizer import Tokenizer

PROMPT_TOKENS = 223
GLOSSARY_TOKENS = 200
HISTORY_TOKENS = 64  # a few sentences; every further token slows each step

# Stands in for a missing history. With no example, Whisper picks either Chinese script at random.
OPENINGS = {"zh": "这是一个问题，我们来说说。"}


@dataclass(frozen=True, repr=False)
class Prompt:
    tokens: list[int]
    glossary_cut: bool


def build_prompt(tokenizer: Tokenizer, glossary: str, history: str, language: str) -> Prompt:
    """The start of the glossary, then the end of the history, which the audio continues."""
    glossary, history = glossary.strip(), " ".join(history.split())
    if not history and not regex.search(r"\p{Han}", glossary):
        history = OPENINGS.get(language, "")
    terms = tokenizer.encode(" " + glossary) if glossary else []
    kept = terms if len(terms) <= GLOSSARY_TOKENS else _whole_terms(tokenizer, terms)
    room = min(HISTORY_TOKENS, PROMPT_TOKENS - len(kept))
    # Decoding drops the piece of a character at which the cut may fall.
    ending = tokenizer.decode(tokenizer.encode(" " + history)[-room:]) if history else ""
    recent = tokenizer.encode(ending)[-room:]
    tokens = [tokenizer.previous, *kept, *recent] if kept or recent else []
    return Prompt(tokens, len(terms) > GLOSSARY_TOKENS)


def _whole_terms(tokenizer: Tokenizer, tokens: list[int]) -> list[int]:
    """As much as fits, closed by a full stop: Whisper would try to finish a broken sentence."""
    text = tokenizer.decode(tokens[: GLOSSARY_TOKENS - 1])
    return tokenizer.encode(regex.sub(r"[,.;、，。][^,.;、，。]*$", "", text) + ".")[:GLOSSARY_TOKENS]
