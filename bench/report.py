"""Turns measurements into a table and a chart."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from bench.measure import Pair
from bench.scoring import count_errors, error_rate


class Table:
    """Markdown, printed a row at a time, since a run is long."""

    def __init__(self, title: str, path: Path) -> None:
        self._path = path
        path.write_text("")
        self._write(f"{title}\n\n| Measure | Quoth | faster-whisper | Comparison |\n|---|---|---|---|")

    def row(self, measure: str, ours: str, peer: str = "", comparison: str = "") -> None:
        self._write(f"| {measure} | {ours} | {peer} | {comparison} |")

    def speed(self, measure: str, pairs: Sequence[Pair], percentile: int = 50) -> None:
        if pairs:
            ours, peer = np.percentile([(pair.seconds, pair.peer_seconds) for pair in pairs], percentile, axis=0)
            count = f" ({len(pairs)})" if len(pairs) > 1 else ""
            self.row(
                measure + count,
                duration(ours),
                duration(peer),
                f"{peer / ours:.1f} times faster" if peer < 100 * ours else "over 100 times faster",
            )

    def share_of_pass(self, measure: str, seconds: Sequence[float], pairs: Sequence[Pair]) -> None:
        if seconds:
            ours, peer = float(np.median(seconds)), float(np.median([pair.peer_seconds for pair in pairs]))
            self.row(measure, duration(ours), "", f"{ours / peer:.2f} of a peer pass")

    def accuracy(self, measure: str, pairs: Sequence[Pair]) -> None:
        if pairs:
            ours = error_rate((pair.clip, pair.text) for pair in pairs)
            peer = error_rate((pair.clip, pair.peer_text) for pair in pairs)
            length = sum(count_errors(pair.clip, "")[1] for pair in pairs)
            self.row(
                f"Errors, {measure} ({length} units)", f"{ours:.1f}%", f"{peer:.1f}%", f"{ours - peer:+.1f} points"
            )

    def _write(self, line: str) -> None:
        print(line, flush=True)
        with self._path.open("a") as file:
            print(line, file=file)


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.2f} s"


def draw_chart(pairs: Sequence[Pair], title: str, path: Path) -> None:
    figure = Figure(figsize=(7.5, 4), layout="constrained")
    axes = figure.subplots()
    lengths = [pair.clip.seconds for pair in pairs]
    axes.scatter(lengths, [pair.peer_seconds for pair in pairs], 14, "#888888", label="faster-whisper, one pass")
    for label, colour, english in (("Quoth, English", "#0b62c4", True), ("Quoth, other languages", "#e07b00", False)):
        ours = [pair for pair in pairs if (pair.clip.language == "en") == english]
        axes.scatter([pair.clip.seconds for pair in ours], [pair.seconds for pair in ours], 14, colour, label=label)
    axes.set(title=title, xlabel="Length of the take (s)", ylabel="Wait after letting go (s)", xlim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path, dpi=110)
