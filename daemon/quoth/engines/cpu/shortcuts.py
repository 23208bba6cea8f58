"""Which shortcuts may serve finals. Each entry rests on a measurement in docs/performance.md."""

from dataclasses import dataclass

from quoth.engines.checkpoint import Shape
from quoth.whisper.network import Effort


@dataclass(frozen=True)
class Shortcuts:
    english: Effort
    others: Effort
    # Rows of the padding that depend on the speech too much to be kept, and are computed in every pass.
    summary_rows: tuple[int, ...] = ()


# turbo gathers what it knows of the whole window, above all its language, in these rows. They are
# those that its first token attends to most, weighted by how much they vary from clip to clip.
_TURBO_SUMMARY = (
    *(375, 390, 391, 392, 403, 417, 418, 419, 448, 460, 461, 505, 506, 533, 537, 538, 564, 613, 639, 751, 976),
    *(1189, 1190, 1198, 1203, 1270, 1280, 1281, 1375, 1377, 1379, 1389, 1390, 1402, 1432, 1433, 1454, 1457),
    *(1464, 1465, 1466, 1467, 1490, 1491, 1492, 1493, 1494, 1495),
)

# By the numbers of encoder and decoder layers.
_MEASURED = {
    (4, 4): Shortcuts(Effort.AUDIO, Effort.AUDIO),  # tiny
    (6, 6): Shortcuts(Effort.AUDIO, Effort.AUDIO),  # base
    (12, 12): Shortcuts(Effort.RECENT, Effort.AUDIO),  # small
    (32, 4): Shortcuts(Effort.RECENT, Effort.WINDOW, _TURBO_SUMMARY),  # large-v3-turbo
}


def shortcuts_for(shape: Shape) -> Shortcuts:
    return _MEASURED.get((shape.encoder_layers, shape.decoder_layers), Shortcuts(Effort.WINDOW, Effort.WINDOW))
