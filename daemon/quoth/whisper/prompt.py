"""Shares Whisper's prompt between the glossary and the text so far."""

from dataclasses import dataclass

from quoth.whisper.tokenizer import Tokenizer

PROMPT_TOKENS = 223
GLOSSARY_TOKENS = 200
HISTORY_TOKENS = 64  # a few sentences; every further token slows each step


@dataclass(frozen=True, repr=False)
class Prompt:
    tokens: list[int]
    glossary_cut: bool


def build_prompt(tokenizer: Tokenizer, glossary: str, history: str) -> Prompt:
    """The start of the glossary, then the end of the history, which the audio continues."""
    glossary, history = glossary.strip(), " ".join(history.split())
    terms = tokenizer.encode(" " + glossary) if glossary else []
    kept = _whole_characters(tokenizer, terms[:GLOSSARY_TOKENS])
    room = min(HISTORY_TOKENS, PROMPT_TOKENS - len(kept))
    recent = _whole_characters(tokenizer, tokenizer.encode(" " + history)[-room:])[-room:] if history else []
    tokens = [tokenizer.previous, *kept, *recent] if kept or recent else []
    return Prompt(tokens, len(terms) > GLOSSARY_TOKENS)


def _whole_characters(tokenizer: Tokenizer, tokens: list[int]) -> list[int]:
    return tokenizer.encode(tokenizer.decode(tokens))
