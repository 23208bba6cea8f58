"""Which shortcuts may serve finals. Each entry rests on a measurement in docs/performance.md."""

from quoth.whisper.network import Effort

# By the numbers of encoder and decoder layers: the effort for English, and for other languages.
_MEASURED = {
    (4, 4): (Effort.AUDIO, Effort.AUDIO),  # tiny
    (6, 6): (Effort.AUDIO, Effort.AUDIO),  # base
    (12, 12): (Effort.RECENT, Effort.AUDIO),  # small
    (32, 4): (Effort.RECENT, Effort.WINDOW),  # large-v3-turbo
}


def final_effort(encoder_layers: int, decoder_layers: int, language: str) -> Effort:
    english, other = _MEASURED.get((encoder_layers, decoder_layers), (Effort.WINDOW, Effort.WINDOW))
    return english if language == "en" else other
