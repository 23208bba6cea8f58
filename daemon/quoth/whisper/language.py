"""Language detection."""

from quoth.recognition import SAMPLE_RATE, Cancellation, Request
from quoth.whisper.network import Window
from quoth.whisper.tokenizer import Tokenizer

# Log-odds in favour of the likely language for a second of audio or less. It fades as the
# evidence grows, so that one word does not flip the language and one sentence does.
LEANING = 4.0


def detect_language(window: Window, tokenizer: Tokenizer, request: Request, cancellation: Cancellation) -> str:
    allowed = request.languages or tuple(tokenizer.languages)
    if len(allowed) == 1:
        return allowed[0]
    # Asked without the prompt, which would vote for its own language.
    (logits,) = window.decoder().feed([tokenizer.start], 0, [0], cancellation)
    leaning = LEANING / max(1.0, len(request.audio) / SAMPLE_RATE)
    if request.likely_language == "en":
        leaning /= 2  # Whisper leans that way by itself
    return max(
        allowed,
        key=lambda code: logits[tokenizer.languages[code]] + leaning * (code == request.likely_language),
    )
