"""Tells a sound result from a doubtful one, whichever engine it came from."""

import zlib

import regex

# Whisper's own thresholds.
MAX_COMPRESSION = 2.4
MIN_LOG_PROBABILITY = -1.0
MAX_NO_SPEECH = 0.6

# More than fast speech has, in any script.
_SPOKEN_BYTES_PER_SECOND = 40
# Whisper copies its prompt's style, so one unpunctuated stretch would spread to all that follows.
_UNPUNCTUATED = regex.compile(r"[\p{Latin}\p{Cyrillic}\p{Greek}\d\s'’-]{60,}")


def compression_ratio(text: str) -> float:
    return len(text.encode()) / len(zlib.compress(text.encode()))


def repetitive(text: str) -> bool:
    return compression_ratio(text) > MAX_COMPRESSION


def looping(text: str, seconds: float) -> bool:
    """For text whose tokens are not known. Repetition that fits in the audio may really have been said."""
    return repetitive(text) and len(text.encode()) > _SPOKEN_BYTES_PER_SECOND * (seconds + 1)


def unlikely(log_probability: float) -> bool:
    return log_probability < MIN_LOG_PROBABILITY


def silent(no_speech: float, log_probability: float) -> bool:
    return no_speech > MAX_NO_SPEECH and unlikely(log_probability)


def fit_for_context(text: str) -> bool:
    return not (repetitive(text) or _UNPUNCTUATED.fullmatch(text))
