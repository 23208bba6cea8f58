"""Measures how fast this machine runs the engine's arithmetic, without needing a model."""

import os
import tempfile
import time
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
    cpus = len(os.sched_getaffinity(0))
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
        seconds = float("inf")
        for _ in range(30):
            began, used = time.perf_counter(), time.process_time()
            session.run(["y"], inputs, Cancellation())
            # On a busy machine the time that the threads really had says more than the clock.
            seconds = min(seconds, time.perf_counter() - began, (time.process_time() - used) / min(threads, cpus))
    return _ROWS * _WIDTH**2 * _LAYERS / seconds
