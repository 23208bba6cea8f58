"""Recorded speech with transcripts: a folder with a manifest.tsv."""

import csv
import zlib
from contextlib import closing
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import numpy as np

from quoth.audio.files import open_audio
from quoth.recognition import SAMPLE_RATE, Floats


@dataclass(frozen=True)
class Clip:
    name: str
    language: str
    speaker: str
    text: str
    audio: Floats

    @property
    def seconds(self) -> float:
        return len(self.audio) / SAMPLE_RATE

    @property
    def half(self) -> str:
        """Speakers are split by a hash: constants are tuned on one half and reported on the other."""
        return ("tune", "report")[zlib.crc32(self.speaker.encode()) % 2]


def read_audio(path: Path) -> Floats:
    with closing(open_audio(path)) as file:
        return np.concatenate(list(file))


def read_corpus(folder: Path) -> list[Clip]:
    """The columns are file, language, text and optionally speaker. Rows with no text are noise."""
    with (folder / "manifest.tsv").open(encoding="utf-8-sig", newline="") as manifest:
        rows = list(csv.DictReader(manifest, delimiter="\t", quoting=csv.QUOTE_NONE))
    return [
        Clip(
            row["file"],
            row["language"],
            row.get("speaker") or row["file"],
            row["text"],
            read_audio(folder / row["file"]),
        )
        for row in rows
    ]


def spread(clips: list[Clip], count: int) -> list[Clip]:
    """At most `count` clips, evenly spaced."""
    if count >= len(clips):
        return clips
    return [clips[index * len(clips) // count] for index in range(count)]


def join(clips: list[Clip], seconds: float, ending: Clip | None = None) -> Clip:
    """Clips one after another, until the result is `seconds` long. They repeat if they run out."""
    chosen = [ending] if ending else []
    supply = cycle(clips)
    while sum(clip.seconds for clip in chosen) < seconds:
        chosen.insert(len(chosen) - bool(ending), next(supply))
    text = " ".join(clip.text for clip in chosen)
    return Clip(f"{chosen[0].name}+", chosen[0].language, "", text, np.concatenate([clip.audio for clip in chosen]))
