"""Whisper's encoder as calls of the NPU's kernels, over a whole window or its first half."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quoth.engines.checkpoint import HEAD_SIZE, Shape
from quoth.engines.cpu.padding import PEAK, opening_sound
from quoth.engines.cpu.runtime import ROWS, Indices
from quoth.engines.encoder import run_encoder
from quoth.engines.models import Model
from quoth.engines.npu import audit, streams
from quoth.engines.npu.formats import Halves, to_floats, to_halves
from quoth.engines.npu.host import Host
from quoth.engines.npu.kernels import ATTENTION, MATMUL
from quoth.engines.npu.selftest import TestedDevice
from quoth.engines.npu.streams import KEY_ROWS, ROW_STEP
from quoth.engines.npu.weights import Matrix, upload_weights
from quoth.recognition import Cancellation, Floats
from quoth.whisper.mel import log_mel

# Rounding down is off by up to 40% on turbo's outliers. A fault is off by 100% or more.
TOLERANCE = 0.75
_CHECKED_ROWS = slice(None, ROWS, ROW_STEP // 8)  # one from each of the NPU's columns

# Values on the host (bf16 until the positions are added), or the name of the NPU's buffer that holds them.
Rows = NDArray[Any] | str

matmul_stream, attention_stream = cache(streams.matmul_stream), cache(streams.attention_stream)


class NpuEncoder:
    """A half pass computes ROW_STEP rows, the least that the matmul takes: the audio's and the summary rows.

    They attend to keys and values that the other half left on the NPU, in a pass over silence.
    """

    def __init__(self, tested: TestedDevice, model: Model, summary_rows: Sequence[int], threads: int) -> None:
        self.device, self.manifest = tested.device, tested.manifest
        self.host = Host(threads, tested.manifest.rounds_down)
        self.shape = shape = Shape.read(model.prepared)
        self.matrices, self.embeddings = upload_weights(model, self.device)
        size = KEY_ROWS * shape.width
        self.device.allocate("y", 4 * size, 0)
        self.device.allocate("x", 4 * size, 1)
        self.device.allocate("o", size, 0, ATTENTION)
        self.device.allocate("q", size, 1, ATTENTION)
        for name in ("kv", *(f"kv{layer}" for layer in range(shape.encoder_layers))):
            self.device.allocate(name, 2 * size, 2, ATTENTION)

        # The order of the rows means nothing to attention, so the late summary rows join the first half.
        rest = np.setdiff1d(np.arange(ROWS), summary_rows)
        split = ROW_STEP - len(summary_rows)
        self._half = np.union1d(rest[:split], summary_rows).astype(np.int64)
        silence = log_mel(opening_sound(), shape.bands, PEAK)
        _Pass(self, np.concatenate([self._half, rest[split:]]), True, Cancellation()).run(silence, self._half[:1])

    def fits_half(self, positions: Indices) -> bool:
        return bool(np.isin(positions, self._half).all())

    def encode(self, features: Floats, positions: Indices, cancellation: Cancellation) -> list[Floats]:
        half = self.fits_half(positions)
        return _Pass(self, self._half if half else np.arange(ROWS), half, cancellation).run(features, positions)


class _Pass:
    def __init__(self, encoder: NpuEncoder, order: Indices, kept: bool, cancellation: Cancellation) -> None:
        """Computes the window's rows in `order`. `kept` uses the buffers that each layer has to itself."""
        self._encoder, self._device, self._host, self._shape = encoder, encoder.device, encoder.host, encoder.shape
        self._order, self._kept, self._cancellation = order, kept, cancellation
        self._rows = ROW_STEP if len(order) <= ROW_STEP else KEY_ROWS
        self._results: list[Floats] = []
        # The checked rows of what a buffer holds, where the host has seen them.
        self._seen: dict[str, Floats] = {}

    def run(self, features: Floats, positions: Indices) -> list[Floats]:
        self._wanted = np.argsort(self._order)[np.searchsorted(np.sort(self._order), positions)]
        run_encoder(self, self._shape, to_halves(features.T))
        return self._results

    def convolve(self, x: Rows, name: str, stride: int) -> Rows:
        """As a matmul whose rows overlap, over the frames with one of zeros before them."""
        assert not isinstance(x, str)
        matrix, rows, width = self._encoder.matrices[name], 2 * self._rows // stride, x.shape[1]
        staged = self._device.stage("x", 2 * self._rows + 4, width)
        staged[0] = staged[len(x) + 1 :] = 0
        staged[1 : len(x) + 1] = x[: len(staged) - 1]
        overlapping = np.lib.stride_tricks.sliding_window_view(staged.ravel(), matrix.inputs)[:: stride * width]
        self._seen["x"] = to_floats(overlapping[:rows][_CHECKED_ROWS])
        y = self._multiply("x", matrix, rows, stride * width)
        self._host.gelu(y, activated := np.empty_like(y), matrix.vector)
        return activated

    def add_positions(self, x: Rows, name: str) -> Rows:
        assert not isinstance(x, str)
        # The late rows of a half pass are padding, like its last.
        placed: Floats = to_floats(x[np.minimum(self._order, len(x) - 1)]) + self._encoder.embeddings[self._order]
        return placed

    def attend(self, x: Rows, norm: str, attention: str, layer: int) -> Rows:
        self._cancellation.check()
        matrix, manifest, width = self._norm(x, attention), self._encoder.manifest, self._shape.width
        kv = f"kv{layer}" if self._kept else "kv"
        for part, (buffer, offset) in enumerate((("q", 0), (kv, 0), (kv, KEY_ROWS * width))):
            stream = matmul_stream(manifest, self._rows, width, width, part * width * width, offset)
            self._device.run(MATMUL, stream, buffer, "x", matrix.name)
        self._device.run(ATTENTION, attention_stream(manifest, self._shape.heads, self._rows, ROWS), "o", "q", kv)
        # Reading these back costs too much for every layer, and a fault that has begun is still there in the last.
        if layer == self._shape.encoder_layers - 1:
            self._check_attention(matrix, kv)
        return "o"

    def expand(self, x: Rows, norm: str, name: str) -> Rows:
        y = self._multiply("x", self._norm(x, name), self._rows)
        self._host.gelu(y, staged := self._device.stage("x", *y.shape))
        self._seen["x"] = to_floats(staged[_CHECKED_ROWS])
        return "x"

    def add(self, residual: Rows, x: Rows, name: str) -> Rows:
        assert isinstance(x, str) and not isinstance(residual, str)
        matrix = self._encoder.matrices[name]
        self._host.add(residual, self._multiply(x, matrix, self._rows), matrix.vector)
        return residual

    def hand_over(self, x: Rows, norm: str, attention: str, layer: int) -> None:
        both = self._multiply("x", self._norm(x, attention), self._rows)[self._wanted]
        keys, values = to_floats(both).reshape(len(both), 2, -1, HEAD_SIZE).transpose(1, 0, 2, 3)
        audit.require_finite(keys, values)
        # The decoder's keys have one more component, which is zero for real rows.
        self._results += [np.pad(keys, ((0, 0), (0, 0), (0, 1))).reshape(len(both), -1), values.reshape(len(both), -1)]

    def _norm(self, x: Rows, name: str) -> Matrix:
        """Stages the input of the layer `name`. The spare rows are zero, and so are their keys and values."""
        assert not isinstance(x, str)
        matrix, staged = self._encoder.matrices[name], self._device.stage("x", self._rows, x.shape[1])
        self._host.norm(x, matrix.vector, staged[: len(x)])
        staged[len(x) :] = 0
        self._seen["x"] = to_floats(staged[_CHECKED_ROWS])
        return matrix

    def _multiply(self, x: str, matrix: Matrix, rows: int, stride: int | None = None) -> Halves:
        stream = matmul_stream(self._encoder.manifest, rows, matrix.inputs, matrix.outputs, x_stride=stride)
        self._device.run(MATMUL, stream, "y", x, matrix.name)
        y = self._device.read("y", rows, matrix.outputs)
        if x in self._seen:
            self._check_product(self._seen.pop(x), matrix, to_floats(y[_CHECKED_ROWS]))
        return y

    def _check_product(self, x: Floats, matrix: Matrix, y: Floats) -> None:
        audit.compare("matmul", audit.fingerprint(y), x @ matrix.fingerprint, TOLERANCE)

    def _check_attention(self, matrix: Matrix, kv: str) -> None:
        width = self._shape.width
        queries, output = (to_floats(self._device.read(name, self._rows, width)[_CHECKED_ROWS]) for name in "qo")
        keys, values = to_floats(self._device.read(kv, 2 * KEY_ROWS, width)).reshape(2, KEY_ROWS, width)
        projected = np.hstack([queries, *(part[: self._rows][_CHECKED_ROWS] for part in (keys, values))])
        self._check_product(self._seen["x"], matrix, projected)
        audit.compare("attention", output, audit.attention(queries, keys[:ROWS], values[:ROWS]), TOLERANCE)
        self._seen["o"] = output
