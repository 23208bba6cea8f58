"""Language detection."""

from collections.abc import Callable
from typing import NamedTuple

from quoth.recognition import SAMPLE_RATE, Cancellation, Request
from quoth.whisper.decoding import Decoded
from quoth.whisper.network import Window
from quoth.whisper.tokenizer import Tokenizer

# Log-odds in favour of the likely language for a second of audio or less. It fades as the
# evidence grows, so that one word does not flip the language and one sentence does.
LEANING = 4.0
# A runner-up within these log-odds may still be the right one, as with a strong accent.
DOUBT = 5.0
# A text with this mean log-probability settles the doubt.
FITTING_TEXT = -0.55
# Otherwise the runner-up's text has to make up its log-odds, and this much more. Only so many tokens
# count, because Whisper also translates with some confidence.
CLEARLY_BETTER = 0.5
TELLING_TOKENS = 10


class Rival(NamedTuple):
    language: str
    behind: float  # log-odds


def detect_language(
    window: Window, tokenizer: Tokenizer, request: Request, cancellation: Cancellation
) -> tuple[str, Rival | None]:
    """The likeliest language, and its rival if there is doubt."""
    allowed = request.languages or tuple(tokenizer.languages)
    if len(allowed) == 1:
        return allowed[0], None
    # Asked without the prompt, which would vote for its own language.
    (logits,) = window.decoder().feed([tokenizer.start], 0, [0], cancellation).logits
    leaning = LEANING / max(1.0, len(request.audio) / SAMPLE_RATE)
    if request.likely_language == "en":
        leaning /= 2  # Whisper leans that way by itself
    odds = {code: logits[tokenizer.languages[code]] + leaning * (code == request.likely_language) for code in allowed}
    best, second = sorted(odds, key=odds.__getitem__, reverse=True)[:2]
    behind = float(odds[best] - odds[second])
    return best, Rival(second, behind) if behind < DOUBT else None


def rival_fits_better(rival: Rival, decoded: Decoded, decode_rival: Callable[[], Decoded]) -> bool:
    """Text in a language that was not spoken has to be invented, and shows it."""
    if decoded.log_probability >= FITTING_TEXT:
        return False
    other = decode_rival()
    tokens = min(len(decoded.tokens), len(other.tokens), TELLING_TOKENS)
    evidence = tokens * (other.log_probability - decoded.log_probability)
    return not other.repetitive and evidence > rival.behind + CLEARLY_BETTER
