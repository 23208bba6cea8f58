"""Measures how fast this machine runs the engine's arithmetic, without needing a model."""

import tempfile
import timeit
from pathlib import Path

import numpy as np

from quoth.engines.checkpoint import Linear
from quoth.engines.cpu.graph import build_graph
from quoth.engines.cpu.quantise import quantised_linear
from quoth.engines.cpu.runtime import Session
from quoth.recognition import Cancellation

_ROWS, _WIDTH, _LAYERS = 220, 1536, 6


def measure_speed(threads: int) -> float:
    """Multiply-adds a second. The best of many runs counts, so a busy moment does not."""
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "speed.onnx"
        with build_graph(path) as graph:
            x = graph.input("x")
            for _ in range(_LAYERS):
                weight = random.standard_normal((_WIDTH, _WIDTH), np.float32)
                x = quantised_linear(graph, x, Linear(weight, weight[0]))
            graph.output("y", x)
        session = Session(path, threads)
        inputs = {"x": random.standard_normal((_ROWS, _WIDTH), np.float32)}
        seconds = min(timeit.repeat(lambda: session.run(["y"], inputs, Cancellation()), number=1, repeat=30))
    return _ROWS * _WIDTH**2 * _LAYERS / seconds
