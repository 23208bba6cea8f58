"""Language detection."""

from collections.abc import Callable

from quoth.recognition import SAMPLE_RATE, Cancellation, Request
from quoth.whisper.decoding import Decoded
from quoth.whisper.network import Window
from quoth.whisper.tokenizer import Tokenizer

# Log-odds in favour of the likely language for a second of audio or less. It fades as the
# evidence grows, so that one word does not flip the language and one sentence does.
LEANING = 4.0
# A runner-up within these log-odds may still be the right one, as with a strong accent.
DOUBT = 5.0
# Mean log-probabilities of a text. The runner-up must be clearly better, because Whisper also
# translates with some confidence.
FITTING_TEXT = -0.55
CLEARLY_BETTER = 0.25


def detect_language(
    window: Window, tokenizer: Tokenizer, request: Request, cancellation: Cancellation
) -> tuple[str, str | None]:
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
    return best, second if odds[second] > odds[best] - DOUBT else None


def rival_fits_better(decoded: Decoded, decode_rival: Callable[[], Decoded]) -> bool:
    """Text in a language that was not spoken has to be invented, and shows it."""
    if decoded.log_probability >= FITTING_TEXT:
        return False
    rival = decode_rival()
    return not rival.repetitive and rival.log_probability > max(FITTING_TEXT, decoded.log_probability + CLEARLY_BETTER)
