"""The arithmetic that the kernels lack: layer norm, GELU and the residual sum."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np

from quoth.engines.npu.formats import Halves, block_steps, round_into, to_floats, to_halves
from quoth.engines.npu.weights import NORM_OFFSET
from quoth.recognition import Floats

# Few enough elements to stay in a core's cache through all of a step's operations.
_CHUNK_ELEMENTS = 200_000
# With room for several rows, numpy would copy out a value for every element when it broadcasts.
_BUFFER_ELEMENTS = 1024
_SAMPLED_ROWS = 16
_NORM_EPSILON = 1e-5
_NEGLIGIBLE = 2**-10


@cache
def _gelu_table() -> Halves:
    """bf16 has so few values that looking each up beats computing it."""
    inputs = to_floats(np.arange(2**16, dtype=np.uint16)).tolist()
    outputs = np.array([x * math.erfc(-x / math.sqrt(2)) / 2 for x in inputs], np.float32)
    # Most outputs are just under zero, and rounding down would turn each into a whole step of its block.
    return to_halves(np.where(np.abs(outputs) < _NEGLIGIBLE, 0, outputs))


class Host:
    def __init__(self, threads: int, rounds_down: bool) -> None:
        self._rounds_down = rounds_down
        self._threads = threads
        self._pool = ThreadPoolExecutor(threads)

    def norm(self, x: Floats, gain: Floats, out: Halves) -> None:
        def work(rows: slice) -> None:
            part = x[rows]
            mean = part @ averaging
            deviation = np.sqrt(np.vecdot(part, part) / len(gain) - mean**2 + _NORM_EPSILON)
            centred = part - (mean - NORM_OFFSET * deviation)[:, None]
            centred *= (1 / deviation)[:, None]
            centred *= gain
            if self._rounds_down:
                # Half a step makes up for it. Neighbouring rows have much the same steps, so a few will do.
                centred += block_steps(centred[::_SAMPLED_ROWS]).mean(axis=0) / 2
            round_into(out[rows], centred)

        averaging = np.full(len(gain), 1 / len(gain), np.float32)
        self._in_chunks(work, x.shape)

    def gelu(self, x: Halves, out: Halves, bias: Floats | None = None) -> None:
        def work(rows: slice) -> None:
            table.take(x[rows] if bias is None else to_halves(to_floats(x[rows]) + bias), out=out[rows], mode="wrap")

        table = _gelu_table()
        self._in_chunks(work, x.shape)

    def add(self, residual: Floats, x: Halves, bias: Floats) -> None:
        def work(rows: slice) -> None:
            residual[rows] += to_floats(x[rows])
            residual[rows] += bias

        self._in_chunks(work, residual.shape)

    def _in_chunks(self, work: Callable[[slice], None], shape: tuple[int, ...]) -> None:
        def take_chunks() -> None:
            with np.errstate():  # which also scopes the buffer size
                np.setbufsize(_BUFFER_ELEMENTS)
                for start in starts:
                    work(slice(start, min(start + step, shape[0])))

        step = _CHUNK_ELEMENTS // shape[1]
        # Shared, and this thread joins in: a sleeping one can take longer to wake than a chunk takes.
        starts = iter(range(0, shape[0], step))
        helpers = [self._pool.submit(take_chunks) for _ in range(self._threads - 1)]
        take_chunks()
        for helper in helpers:
            helper.result()
