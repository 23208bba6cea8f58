"""Checks the NPU's results. Its faults give wrong numbers, never an error."""

from functools import cache

import numpy as np

from quoth.engines.checkpoint import HEAD_SIZE
from quoth.engines.cpu.runtime import by_head
from quoth.errors import QuothError
from quoth.recognition import Floats

_PROBES = 16


@cache
def _probes(width: int) -> Floats:
    return np.random.default_rng(width).standard_normal((width, _PROBES), np.float32)


def fingerprint(rows: Floats) -> Floats:
    """A few random mixtures of the columns. Those of X W equal X times those of W, at a fraction of the cost."""
    return rows @ _probes(rows.shape[1])


def attention(queries: Floats, keys: Floats, values: Floats) -> Floats:
    q, k, v = (by_head(rows, rows.shape[1] // HEAD_SIZE) for rows in (queries, keys, values))
    scores = q @ k.transpose(0, 2, 1) / HEAD_SIZE**0.5
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    mixed: Floats = weights @ v / weights.sum(axis=-1, keepdims=True)
    return mixed.transpose(1, 0, 2).reshape(len(queries), -1)


def compare(what: str, result: Floats, expected: Floats, tolerance: float) -> float:
    """The relative error of the worst row, which must be within `tolerance`."""
    sizes = np.linalg.norm(expected, axis=1)
    error = float((np.linalg.norm(result - expected, axis=1) / np.maximum(sizes, np.median(sizes))).max())
    if not error <= tolerance:  # also if it is not a number
        raise QuothError("npu_failed", f"The NPU's {what} gives wrong numbers (off by {error:.0%}).")
    return error


def require_finite(*results: Floats) -> None:
    if not all(np.isfinite(result).all() for result in results):
        raise QuothError("npu_failed", "The NPU gives values that are not numbers.")
