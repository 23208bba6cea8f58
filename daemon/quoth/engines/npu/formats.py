"""The NPU's number formats, and the order in which its matmul wants weights."""

import numpy as np
from numpy.typing import NDArray

from quoth.engines.npu.streams import WIDTH_STEP
from quoth.recognition import Floats

Halves = NDArray[np.uint16]  # the bits of bf16 values

_BLOCK = 8  # values that share an exponent
_MANTISSA = 127


def round_into(out: Halves, values: Floats) -> None:
    """Spoils `values`. It takes a quarter of the time of ml_dtypes' cast."""
    bits = values.view(np.uint32)
    bits += 0x8000
    np.right_shift(bits, 16, out=out, casting="unsafe")


def to_halves(values: Floats) -> Halves:
    round_into(halves := np.empty(values.shape, np.uint16), values.copy())
    return halves


def to_floats(halves: Halves) -> Floats:
    return np.left_shift(halves, 16, dtype=np.uint32).view(np.float32)


def block_steps(values: Floats) -> Floats:
    """For each value, the distance between the block floats around it."""
    blocks = values.reshape(-1, _BLOCK)
    _, exponent = np.frexp(np.maximum.reduce([np.abs(blocks[:, index]) for index in range(_BLOCK)]))
    steps: Floats = np.ldexp(np.float32(1), np.maximum(exponent, -100) - 7).repeat(_BLOCK)
    return steps.reshape(values.shape)


def block_rounded(values: Floats) -> Floats:
    """The nearest block floats. The first kernels would round down instead, with 40 times the error."""
    steps = block_steps(values)
    rounded: Floats = np.clip(np.rint(values / steps), -_MANTISSA, _MANTISSA) * steps
    return rounded


def pack_weight(weight: Floats) -> Halves:
    """From W[n, k], to tiles of 64 by 256 as the cores read them."""
    n, k = weight.shape
    tiles = to_halves(weight).reshape(n // 64, 8, 8, k // WIDTH_STEP, 32, 8)
    return tiles.transpose(0, 3, 1, 5, 4, 2).reshape(n, k)
