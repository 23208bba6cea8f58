"""Whisper's encoder and decoder as graphs that take keys and values kept from earlier passes.

Audio keys have one component more than Whisper's. Queries hold 1 there, so whatever a key holds
there is added to its attention score. Real rows hold 0; a key that stands for n merged rows of
padding holds log n (see padding.py).
"""

from collections.abc import Callable

import numpy as np

from quoth.engines.checkpoint import HEAD_SIZE, Checkpoint, Linear
from quoth.engines.cpu.graph import Graph, Value
from quoth.engines.encoder import feed_forward, run_encoder

LinearOp = Callable[[Graph, Value, Linear], Value]


class Architecture:
    def __init__(self, graph: Graph, checkpoint: Checkpoint, linear: LinearOp) -> None:
        self._graph = graph
        self._op = graph.op
        self._model = checkpoint
        self._linear = linear

    def encoder(self) -> None:
        """Features in; out, the keys and values of the chosen rows, for itself and for the decoder."""
        run_encoder(self, self._model.shape, self._graph.input("features"))

    def decoder(self) -> None:
        """Embedded tokens in; out, logits and attention at the wanted positions, and the grown keys and values."""
        graph, op, model = self._graph, self._op, self._model
        x, mask, wanted = graph.input("embedded"), graph.input("mask"), graph.index_input("wanted")
        following = []
        for index, alignment_heads in enumerate(model.alignment_heads()):
            layer = f"decoder.layers.{index}"
            query, *new = self._project(
                x,
                f"{layer}.self_attn_layer_norm",
                self._query(f"{layer}.self_attn"),
                model.linear(f"{layer}.self_attn.k_proj"),
                model.linear(f"{layer}.self_attn.v_proj"),
            )
            every = []
            for name, rows in zip((f"keys{index}", f"values{index}"), new, strict=True):
                every.append(op("Concat", graph.input(name), self._by_head(rows), axis=1))
                graph.output(f"grown_{name}", every[-1])
            x = self.add(x, self._mix(self._weigh(query, every[0], mask), every[1]), f"{layer}.self_attn.out_proj")

            (query,) = self._project(
                x, f"{layer}.encoder_attn_layer_norm", _widened(self._query(f"{layer}.encoder_attn"), 1)
            )
            weights = self._weigh(query, graph.input(f"audio_keys{index}"))
            if alignment_heads:
                following.append(op("Gather", op("Gather", weights, alignment_heads), wanted, axis=1))
            heard = self._mix(weights, graph.input(f"audio_values{index}"))
            x = feed_forward(self, self.add(x, heard, f"{layer}.encoder_attn.out_proj"), layer)

        graph.output("attention", op("Concat", *following, axis=0))
        x = op("Gather", x, wanted)
        (logits,) = self._project(x, "decoder.layer_norm", model.linear("decoder.embed_tokens"))
        graph.output("logits", logits)

    def convolve(self, x: Value, name: str, stride: int) -> Value:
        weights = [self._model.tensor(f"{name}.{part}") for part in ("weight", "bias")]
        return self._op("Gelu", self._op("Conv", x, *weights, pads=[1, 1], strides=[stride]))

    def add_positions(self, x: Value, name: str) -> Value:
        graph, op = self._graph, self._op
        x = op("Gather", op("Transpose", op("Squeeze", x, [0])), graph.index_input("rows"))
        return op("Add", x, op("Gather", self._model.tensor(name), graph.index_input("positions")))

    def attend(self, x: Value, norm: str, attention: str, layer: int) -> Value:
        graph, op = self._graph, self._op
        layers = _widened(self._query(attention), 1), *self._audio_keys_and_values(attention)
        query, *new = self._project(x, norm, *layers)
        every = []
        for name, rows in zip((f"keys{layer}", f"values{layer}"), new, strict=True):
            graph.half_output(f"new_{name}", rows)
            every.append(op("Concat", graph.half_input(name), rows, axis=0))
        batch = [op("Unsqueeze", part, [0]) for part in (query, *every)]
        return op("Squeeze", op("MultiHeadAttention", *batch, num_heads=self._model.shape.heads, scale=1.0), [0])

    def expand(self, x: Value, norm: str, name: str) -> Value:
        return self._op("Gelu", *self._project(x, norm, self._model.linear(name)))

    def add(self, residual: Value, x: Value, name: str) -> Value:
        return self._op("Add", residual, self._linear(self._graph, x, self._model.linear(name)))

    def hand_over(self, x: Value, norm: str, attention: str, layer: int) -> None:
        keys, values = self._project(x, norm, *self._audio_keys_and_values(attention))
        self._graph.output(f"audio_keys{layer}", keys)
        self._graph.output(f"audio_values{layer}", values)

    def _query(self, attention: str) -> Linear:
        layer, scale = self._model.linear(f"{attention}.q_proj"), HEAD_SIZE**-0.5
        return Linear(layer.weight * scale, layer.bias * scale)

    def _audio_keys_and_values(self, attention: str) -> tuple[Linear, Linear]:
        return _widened(self._model.linear(f"{attention}.k_proj"), 0), self._model.linear(f"{attention}.v_proj")

    def _project(self, x: Value, norm: str, *layers: Linear) -> list[Value]:
        """A layer norm, then several linear layers as one."""
        gain, joined = self._model.after_norm(norm, *layers)
        y = self._linear(self._graph, self._op("LayerNormalization", x, gain), joined)
        return self._graph.split(y, [len(layer.bias) for layer in layers]) if len(layers) > 1 else [y]

    def _by_head(self, rows: Value) -> Value:
        return self._op("Transpose", self._op("Reshape", rows, [0, self._model.shape.heads, -1]), perm=[1, 0, 2])

    def _weigh(self, query: Value, keys: Value, mask: Value | None = None) -> Value:
        """For a few queries plain products beat the fused operator, which rearranges every key."""
        scores = self._op("FusedMatMul", self._by_head(query), keys, transB=1)
        return self._op("Softmax", self._op("Add", scores, mask) if mask else scores)

    def _mix(self, weights: Value, values: Value) -> Value:
        op = self._op
        return op("Reshape", op("Transpose", op("MatMul", weights, values), perm=[1, 0, 2]), [0, -1])


def _widened(layer: Linear, constant: float) -> Linear:
    """Give each head one more output, which is always `constant`."""
    ends = np.arange(HEAD_SIZE, len(layer.bias) + 1, HEAD_SIZE)
    return Linear(np.insert(layer.weight, ends, 0, axis=1), np.insert(layer.bias, ends, constant))
