"""Whisper's vocabulary, on tiktoken."""

import codecs
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import tiktoken

TIMESTAMPS = 1501  # <|0.00|> to <|30.00|>
TIMESTAMPS_PER_SECOND = 50

# GPT-2's way of splitting text before merging, which the vocabulary was trained with.
_PIECES = r"""'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"""


def _byte_of_character() -> dict[int, int]:
    """tokenizer.json spells each unprintable byte as a character from U+0100 upward."""
    unprintable = [*range(33), *range(127, 161), 173]
    return {256 + index: byte for index, byte in enumerate(unprintable)}


class Tokenizer:
    def __init__(self, definition: Mapping[str, Any], generation: Mapping[str, Any]) -> None:
        """Build from the contents of a model's tokenizer.json and generation_config.json."""
        special: dict[str, int] = {token["content"]: token["id"] for token in definition["added_tokens"]}
        self.end = special["<|endoftext|>"]
        self.start = special["<|startoftranscript|>"]
        self.previous = special["<|startofprev|>"]
        self.transcribe = special["<|transcribe|>"]
        self.no_speech = special.get("<|nospeech|>") or special["<|nocaptions|>"]
        self.no_timestamps = special["<|notimestamps|>"]
        self.first_timestamp = self.no_timestamps + 1
        self.size = self.first_timestamp + TIMESTAMPS
        self.multilingual = bool(generation.get("is_multilingual", True))
        self.languages = {
            name.strip("<|>"): token
            for name, token in special.items()
            if self.start < token < special["<|translate|>"] and (self.multilingual or name == "<|en|>")
        }
        # Brackets, notes and the like, with which Whisper describes sounds and names speakers.
        self.non_speech: list[int] = list(generation.get("suppress_tokens") or [])

        to_bytes = _byte_of_character()
        ranks = {
            piece.translate(to_bytes).encode("latin-1"): token
            for piece, token in definition["model"]["vocab"].items()
            if token < self.end
        }
        self._encoding = tiktoken.Encoding("whisper", pat_str=_PIECES, mergeable_ranks=ranks, special_tokens={})
        (self.space,) = self.encode(" ")

    def encode(self, text: str) -> list[int]:
        """Ordinary text only: a prompt that spells out a special token does not become one."""
        return self._encoding.encode_ordinary(text)

    def decode(self, tokens: Iterable[int]) -> str:
        """The whole characters in `tokens`, without stray bytes or special tokens."""
        data = self._encoding.decode_bytes([token for token in tokens if token < self.end])
        return codecs.decode(data, "utf-8", "ignore")

    def task(self, language: str, timestamps: bool) -> list[int]:
        """The tokens that open a transcript, as the model saw them in training."""
        chosen = [self.languages[language], self.transcribe] if self.multilingual else []
        return [self.start, *chosen, *([] if timestamps else [self.no_timestamps])]

    def seconds(self, timestamp: int) -> float:
        return (timestamp - self.first_timestamp) / TIMESTAMPS_PER_SECOND

    def is_name(self, word: str) -> bool:
        """Whether `word` is more usual with its capital. Tokens are numbered from frequent to rare."""

        def rarity(spelling: str) -> tuple[int, Sequence[int]]:
            tokens = self.encode(" " + spelling)
            return len(tokens), sorted(tokens, reverse=True)

        return rarity(word) < rarity(word.lower())
