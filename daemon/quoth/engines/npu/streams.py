"""Instruction streams, which tell the NPU's DMA engines what to feed the two kernels.

Sizes and offsets count bf16 elements. The NPU has eight columns, each with a link to memory in
row 0 and four cores in rows 2 to 5.
"""

import math
import struct
from collections.abc import Sequence
from itertools import product

from quoth.engines.checkpoint import HEAD_SIZE
from quoth.engines.npu.kernels import Manifest

ROW_STEP = 768  # of a matmul
WIDTH_STEP = 256
QUERY_STEP = 512
KEY_ROWS = 1536
HEAD_STEP = 4

_COLUMNS = range(8)
_CORE_ROWS = range(2, 6)
_DESCRIPTORS, _CHANNELS = 0x1D000, 0x1D200
# Buffers, in the order of the kernel's arguments. The first is the only one that it writes.
_Y, _X, _W = _O, _Q, _KV = range(3)

Dimension = tuple[int, int]  # steps, and the stride between them


class _Stream:
    def __init__(self, address: int, *parameters: int) -> None:
        self._operations: list[Sequence[int]] = []
        self._round = 0
        for row, column, (index, value) in product(_CORE_ROWS, _COLUMNS, enumerate(parameters)):
            self._write(column << 25 | row << 20 | address + 4 * index, value)

    def move(self, column: int, slot: int, channel: int, buffer: int, offset: int, run: int, *outer: Dimension) -> None:
        """Transfer `run` neighbouring elements at each step of the `outer` dimensions, innermost first."""
        number = slot + 8 * (self._round % 2)  # the round before still uses the other eight
        descriptor = column << 25 | _DESCRIPTORS + 32 * number
        words = [run * math.prod(steps for steps, _ in outer) // 2, 0, 0, 0, 0xC0000000, 0x02000000, 0, 0x02000000]
        if outer:
            words[3] = run // 2 << 20
            words[4] |= outer[0][0] << 20 | outer[0][1] // 2 - 1
        if len(outer) > 1 and outer[1][0] > 1:
            words[5] |= outer[1][1] // 2 - 1
        self._operations.append((1, 0, descriptor, 48, *words))
        self._operations.append((0x81, 48, 0, 0, 0, 0, descriptor + 4, 0, buffer, 0, 2 * offset, 0))
        register = column << 25 | _CHANNELS + 8 * channel
        if buffer == _Y:  # its end is reported, so that it can be waited for
            self._operations.append((3, 0, register, 0, 0xF00, 0x1F00, 28))
            self._write(register + 4, 1 << 31 | number)
        else:
            self._write(register + 0x14, number)

    def end_round(self) -> None:
        """One round stays in flight while the next is set up."""
        if self._round:
            self._wait()
        self._round += 1

    def drain(self) -> None:
        self._wait()
        self._round = 0

    def to_bytes(self) -> bytes:
        words = [word for operation in self._operations for word in operation]
        return struct.pack(f"<{4 + len(words)}I", 0x06040100, 0x108, len(self._operations), 16 + 4 * len(words), *words)

    def _wait(self) -> None:
        self._operations += [(0x80, 16, column << 16, 0x10100) for column in _COLUMNS]

    def _write(self, address: int, value: int) -> None:
        self._operations.append((0, 0, address, 0, value, 24))


def matmul_stream(
    manifest: Manifest, m: int, k: int, n: int, w_offset: int = 0, y_offset: int = 0, x_stride: int | None = None
) -> bytes:
    """Y[m, n] = X[m, k] W[n, k]ᵀ. With an `x_stride` under k, rows overlap and this is a convolution."""
    assert m % ROW_STEP == k % WIDTH_STEP == n % WIDTH_STEP == 0
    x_stride, share, tile = x_stride or k, ROW_STEP // len(_COLUMNS), WIDTH_STEP // len(_CORE_ROWS)
    stream = _Stream(manifest.matmul_parameters, k // WIDTH_STEP)
    for left, top in product(range(0, n, WIDTH_STEP), range(0, m, ROW_STEP)):
        for column in _COLUMNS:
            row = top + share * column
            stream.move(column, 0, 0, _Y, y_offset + row * n + left, tile, (share, n), (len(_CORE_ROWS), tile))
            stream.move(column, 1, 0, _X, row * x_stride, WIDTH_STEP, (share, x_stride), (k // WIDTH_STEP, WIDTH_STEP))
        # Each row of cores gets its weights through the column of the same number.
        for index, column in enumerate(_CORE_ROWS):
            stream.move(column, 2, 1, _W, w_offset + (left + tile * index) * k, tile * k)
        stream.end_round()
    stream.drain()
    return stream.to_bytes()


def attention_stream(manifest: Manifest, heads: int, queries: int, keys: int) -> bytes:
    """O = softmax(Q Kᵀ / 8) V, for at least `queries` rows. K and V have KEY_ROWS rows, of which `keys` are real."""
    assert heads % HEAD_STEP == 0
    width, half, chunks = heads * HEAD_SIZE, QUERY_STEP // 2, KEY_ROWS // QUERY_STEP
    queries = math.ceil(queries / QUERY_STEP) * QUERY_STEP if manifest.flexible_attention else KEY_ROWS
    stream = _Stream(manifest.attention_parameters, queries, *((chunks, keys) if manifest.flexible_attention else ()))
    for group in range(0, heads, HEAD_STEP):
        for top in range(0, queries, QUERY_STEP):
            for head in range(HEAD_STEP):
                column, left = 2 * head, (group + head) * HEAD_SIZE
                halves = [(top + half * index) * width + left for index in range(2)]
                for index, offset in enumerate(halves):
                    stream.move(column + index, 0, 0, _O, offset, HEAD_SIZE, (half, width))
                for index, offset in enumerate(halves):
                    stream.move(column, 1 + index, index, _Q, offset, HEAD_SIZE, (half, width))
                for index, offset in enumerate((left, left + KEY_ROWS * width)):
                    every_key = (QUERY_STEP, width), (chunks, QUERY_STEP * width)
                    stream.move(column + 1, 3 + index, index, _KV, offset, HEAD_SIZE, *every_key)
            stream.end_round()
        stream.drain()
    return stream.to_bytes()
