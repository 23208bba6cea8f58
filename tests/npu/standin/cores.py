"""What the two kernels do with their input, after their MIT source in FastFlowLM's flm-dev-kit.

The routes and on-chip DMA patterns are those of mm_aie.py, mm_tile.py, mm.cc, attn_aie.py and attn.cc.
"""

from collections import defaultdict

import numpy as np
from dma import Stalled

COLUMNS, ROWS = range(8), range(2, 6)


def pattern(*dimensions):
    """The addresses that a DMA visits, given (size, stride) from the outermost dimension in."""
    return sum(np.ix_(*(np.arange(size) * stride for size, stride in dimensions))).ravel()


def written(stream, *dimensions):
    memory = np.empty_like(stream)
    memory[..., pattern(*dimensions)] = stream
    return memory


# Where in a tile, as it arrives from the shim, the core finds each element of its matrices.
_x = written(pattern((4, 64), (96, 256), (64, 1)).reshape(4, 6, 1024), (16, 8), (8, 128), (8, 1))
X_PLACES = _x.reshape(4, 6, 8, 2, 8, 8).transpose(1, 3, 4, 0, 2, 5).ravel()  # [k block][row block][row][k]
_w = written(pattern((4, 64), (64, 256), (64, 1)).reshape(4, 4096), (64, 8), (8, 512), (8, 1))
W_PLACES = _w.reshape(4, 8, 8, 8, 8).transpose(2, 4, 0, 1, 3).ravel()  # [k block][n block][k][n]
# The accumulator is [row block][n block][row][n].
_y = np.arange(96 * 64).reshape(12, 8, 8, 8).transpose(0, 2, 1, 3).ravel()
Y_ORDER = written(_y, (12, 512), (8, 8), (8, 64), (8, 1))


def floats(bits):
    return (bits.astype(np.uint32) << 16).view(np.float32)


class Cores:
    def __init__(self, generation, hides_padding):
        self.generation, self.hides_padding = generation, hides_padding
        self.memory = defaultdict(int)

    def finish(self):
        pass

    def parameter(self, address):
        (value,) = {self.memory[column, row, address] for column in COLUMNS for row in ROWS}
        return value

    def bf16(self, values):
        """The first generation rounds towards minus infinity, and the second to the nearest even."""
        bits = np.ascontiguousarray(values, np.float32).view(np.uint32)
        nudge = (bits >> 31) * 0xFFFF if self.generation == 1 else (bits >> 16 & 1) + 0x7FFF
        return ((bits + nudge) >> 16).astype(np.uint16)

    def block_floats(self, values):
        """Each eight neighbours share the largest's exponent, and keep eight bits with their sign."""
        blocks = np.ascontiguousarray(values).reshape(-1, 8)
        exponents = blocks.view(np.uint32).ravel() & 0x7F800000
        for _ in range(3):
            exponents = np.maximum(exponents[0::2], exponents[1::2])
        step = (np.maximum(exponents, 20 << 23) - (6 << 23)).view(np.float32)[:, None]
        steps = blocks / step
        (np.floor if self.generation == 1 else np.rint)(steps, out=steps)
        steps.clip(-128, 127, out=steps)
        steps *= step
        return steps.reshape(values.shape)


class Matmul(Cores):
    def compute(self, inputs, outputs):
        tiles = max(self.parameter({1: 46336, 2: 61440}[self.generation]), 1)  # a do-while loop

        def operand(channels, places, rows):
            tiled = np.stack([inputs.take(channel, tiles * len(places)) for channel in channels])
            matrix = tiled.reshape(len(channels), tiles, -1).take(places, axis=-1).reshape(-1, tiles, rows, 256)
            return self.block_floats(floats(matrix.transpose(0, 2, 1, 3).reshape(-1, tiles * 256)))

        x = operand([(column, 0) for column in COLUMNS], X_PLACES, 96)
        w = operand([(row, 1) for row in ROWS], W_PLACES, 64)
        y = self.bf16(x @ w.T).reshape(8, 96, 4, 64).transpose(0, 2, 1, 3).reshape(8, 4, -1)
        for column in COLUMNS:
            outputs.put(column, y[column].take(Y_ORDER, axis=-1))


class Attention(Cores):
    rounds = 0

    def compute(self, inputs, outputs):
        """Each pair of columns takes 512 queries of one head."""
        chunks, real = 3, 1500 if self.hides_padding else 1536
        if self.generation == 2:
            chunks, real = self.parameter(61444) or 3, self.parameter(61448) or 1500
        for column in COLUMNS[::2]:
            q = floats(np.concatenate([inputs.take((column, half), 256 * 64) for half in range(2)])).reshape(-1, 64)
            k, v = (floats(inputs.take((column + 1, part), chunks * 512 * 64)).reshape(-1, 64) for part in range(2))
            scores = floats(self.bf16(self.block_floats(q / 8) @ self.block_floats(k).T))
            scores[:, real:] = -3e38
            scores -= scores.max(axis=1, keepdims=True)
            weights = floats(self.bf16(np.exp(scores.clip(-60, 0, out=scores))))
            mixed = self.block_floats(weights) @ self.block_floats(v.T).T / weights.sum(axis=1, keepdims=True)
            for half, rows in enumerate(np.split(self.bf16(mixed), 2)):
                outputs.put(column + half, rows)
        self.rounds += 1

    def finish(self):
        """A core that is left in the middle of its loop would misread the next call."""
        rounds, self.rounds = self.rounds, 0
        if rounds % max(self.parameter({1: 10432, 2: 61440}[self.generation]) >> 9, 1):
            raise Stalled
