"""Reads timed phrases out of tokens."""

from quoth.recognition import Confidence, Phrase
from quoth.whisper.decoding import Decoded
from quoth.whisper.tokenizer import Tokenizer

# Less audio than this after the last phrase holds no word of its own.
MIN_REST_SECONDS = 1.0


def read_phrases(tokenizer: Tokenizer, decoded: Decoded, seconds: float) -> tuple[list[Phrase], float | None]:
    """The phrases, and the time from which the audio must be decoded again, if any.

    Text after the last closed phrase is either returned or left to that next pass, never both.
    """

    def phrase(end: float) -> Phrase:
        confidence = Confidence(tuple(pending), decoded.temperature, decoded.log_probability, decoded.no_speech)
        return Phrase(tokenizer.decode(pending), start, end, confidence=confidence)

    phrases: list[Phrase] = []
    start = 0.0
    pending: list[int] = []
    for token in decoded.tokens:
        if token < tokenizer.first_timestamp:
            pending.append(token)
            continue
        time = min(tokenizer.seconds(token), seconds)
        if pending:
            phrases.append(phrase(time))
        start, pending = time, []

    # Whisper says "there is more" by opening a phrase and ending without it.
    opened = sum(token >= tokenizer.first_timestamp for token in decoded.tokens) % 2 == 1
    unfinished = not decoded.ended or (opened and not pending)
    if phrases and unfinished and seconds - phrases[-1].end >= MIN_REST_SECONDS:
        return phrases, phrases[-1].end
    if pending:
        phrases.append(phrase(seconds))
    return phrases, None
