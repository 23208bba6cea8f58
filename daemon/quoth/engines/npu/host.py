"""The arithmetic that the kernels lack: layer norm, GELU and the residual sum."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np

from quoth.engines.npu.formats import Halves, to_floats, to_halves
from quoth.engines.npu.weights import NORM_OFFSET
from quoth.recognition import Floats

# Few enough elements to stay in a core's cache through all of a step's operations.
_CHUNK_ELEMENTS = 120_000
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
    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._pool = ThreadPoolExecutor(threads)

    def norm(self, x: Floats, gain: Floats, out: Halves) -> None:
        def work(rows: slice) -> None:
            part = x[rows]
            centred = part - (part @ averaging)[:, None]
            centred *= (np.vecdot(centred, centred) / len(gain) + _NORM_EPSILON)[:, None] ** -0.5
            centred += NORM_OFFSET
            centred *= gain
            _round_into(out[rows], centred)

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
        def share(thread: int) -> None:
            end = shape[0] * (thread + 1) // self._threads
            for start in range(shape[0] * thread // self._threads, end, step):
                work(slice(start, min(start + step, end)))

        step = _CHUNK_ELEMENTS // shape[1]
        list(self._pool.map(share, range(self._threads)))


def _round_into(out: Halves, values: Floats) -> None:
    """As `to_halves`, in a third of the time, and spoiling `values`."""
    bits = values.view(np.uint32)
    bits += 0x8000
    np.right_shift(bits, 16, out=out, casting="unsafe")
