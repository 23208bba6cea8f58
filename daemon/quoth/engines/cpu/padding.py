"""The silence that fills Whisper's 30 s window, computed once and merged into a few keys.

Whisper needs its padding: without it, it repeats itself. But the padding's rows barely depend on
the speech before them, and most are alike. So each head's padding keys are clustered, and a
cluster acts as one key, weighted by how many of its rows the audio has not yet replaced.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save

from quoth.engines.cpu.runtime import Indices
from quoth.recognition import SAMPLE_RATE, Floats

# All audio is brought to the level of typical speech, at which the padding was computed.
PEAK = 1.3
CLUSTERS = 48
SOUND_ROWS = 40  # the opening sound and its wake, which audio always replaces
_ROUNDS = 8


@dataclass(frozen=True)
class Padding:
    """Indexed by attention layer (the encoder's, then the decoder's) and head."""

    keys: Floats  # (layers, heads, clusters, key size)
    values: Floats  # (layers, heads, clusters, value size)
    # (rows after the sound, layers, heads): each row's cluster, numbered across layers and heads
    cluster_of: NDArray[np.int32]

    def without(self, rows: Indices) -> list[Floats]:
        """The keys and values, layer after layer, that stand for all of the window but `rows`."""
        keys = self.keys.copy()
        remaining = np.delete(self.cluster_of, rows[rows >= SOUND_ROWS] - SOUND_ROWS, axis=0).ravel()
        counts = np.bincount(remaining, minlength=keys[..., 0].size).reshape(keys.shape[:-1])
        keys[..., -1] = np.where(counts, np.log(np.maximum(counts, 1)), -1e4)
        return [part for pair in zip(keys, self.values, strict=True) for part in pair]

    def save(self, path: Path) -> None:
        path.write_bytes(save(vars(self)))

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**load_file(path))


def merge_padding(keys: Sequence[Floats], values: Sequence[Floats]) -> Padding:
    """Cluster a window that opens with `opening_sound`, given as (heads, rows, size) a layer."""
    heads, rows, _ = keys[0].shape
    cluster_of = np.zeros((rows - SOUND_ROWS, len(keys), heads), np.int32)
    merged_keys, merged_values = (
        np.zeros((len(keys), heads, CLUSTERS, part[0].shape[-1]), np.float32) for part in (keys, values)
    )
    for number, (layer, head) in enumerate(np.ndindex(len(keys), heads)):
        members = _cluster(keys[layer][head, SOUND_ROWS:])
        merged_keys[layer, head] = _means(members, keys[layer][head, SOUND_ROWS:])
        merged_values[layer, head] = _means(members, values[layer][head, SOUND_ROWS:])
        cluster_of[:, layer, head] = number * CLUSTERS + members.argmax(axis=1)
    return Padding(merged_keys, merged_values, cluster_of)


def opening_sound() -> Floats:
    """Padding is only padding after something."""
    return np.random.default_rng(0).standard_normal(SAMPLE_RATE // 4, np.float32)


def _means(members: Floats, points: Floats) -> Floats:
    means: Floats = members.T @ points / np.maximum(members.sum(axis=0), 1)[:, None]
    return means


def _cluster(points: Floats) -> Floats:
    """k-means, as a one-hot (points, clusters) matrix.

    It starts from the points farthest apart, so that the odd rows on which attention parks keep a
    cluster to themselves.
    """
    points = points - points.mean(axis=0)
    squares = np.square(points).sum(axis=1)
    distances = squares
    seeds = []
    for _ in range(CLUSTERS):
        seeds.append(int(distances.argmax()))
        to_seed = squares + squares[seeds[-1]] - 2 * points @ points[seeds[-1]]
        distances = np.minimum(distances, to_seed) if len(seeds) > 1 else to_seed
    centres = points[seeds]
    for _ in range(_ROUNDS):
        nearest = (np.square(centres).sum(axis=1) - 2 * points @ centres.T).argmin(axis=1)
        members: Floats = np.eye(CLUSTERS, dtype=np.float32)[nearest]
        centres = _means(members, points)
    return members
