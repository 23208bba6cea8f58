"""Linear layers in 8 bits, made safe against Whisper's outliers and against saturating CPUs."""

from functools import reduce

import numpy as np
from numpy.typing import NDArray

from quoth.engines.checkpoint import Linear
from quoth.engines.cpu.graph import Graph, Value
from quoth.recognition import Floats

BLOCK = 32

# An orthogonal matrix that spreads one huge channel evenly over its block, so that it no longer
# sets the scale for all others. Random signs keep a constant offset from piling up in one channel.
_ROTATION = (
    reduce(np.kron, [np.array([[1, 1], [1, -1]])] * 5)
    * np.random.default_rng(1).choice([-1, 1], (BLOCK, 1))
    / np.sqrt(BLOCK)
).astype(np.float32)


def quantise_weight(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Integers and a scale per column.

    x86 without VNNI adds each two neighbouring products in 16 bits, which saturate silently.
    With activations up to 255 they cannot, if no two neighbours sum to more than 128. That costs
    half a bit, and one prepared model then serves every CPU.
    """
    pairs = weight[0::2] + weight[1::2]
    scale = np.maximum(np.abs(weight).max(axis=0), np.abs(pairs).max(axis=0)) / 127 + 1e-12
    return np.rint(weight / scale).astype(np.int8), scale.astype(np.float32)


def float_linear(graph: Graph, x: Value, layer: Linear) -> Value:
    return graph.op("Add", graph.op("MatMul", x, layer.weight), layer.bias)


def quantised_linear(graph: Graph, x: Value, layer: Linear) -> Value:
    """Each row of `x` gets a scale of its own, so a row's result never depends on the others."""
    width, columns = layer.weight.shape
    weight, scale = quantise_weight((_ROTATION.T @ layer.weight.reshape(-1, BLOCK, columns)).reshape(width, -1))
    x = graph.op("Reshape", graph.op("MatMul", graph.op("Reshape", x, [-1, BLOCK]), _ROTATION), [-1, width])
    peak = graph.op("ReduceMax", graph.op("Abs", x), [1])
    step, zero = np.float32(1 / 127), np.uint8(128)
    integers = graph.op("QuantizeLinear", graph.op("Div", x, peak), step, zero)
    product = graph.op("MatMulIntegerToFloat", integers, weight, step, scale, zero)
    return graph.op("Add", graph.op("Mul", product, peak), layer.bias)
