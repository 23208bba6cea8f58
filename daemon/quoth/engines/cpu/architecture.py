"""Whisper's encoder and decoder as graphs that take keys and values kept from earlier passes.

Audio keys have one component more than Whisper's. Queries hold 1 there, so whatever a key holds
there is added to its attention score. Real rows hold 0; a key that stands for n merged rows of
padding holds log n (see padding.py).
"""

from collections.abc import Callable

import numpy as np

from quoth.engines.checkpoint import HEAD_SIZE, Checkpoint, Linear
from quoth.engines.cpu.graph import Graph, Value

LinearOp = Callable[[Graph, Value, Linear], Value]


class Architecture:
    def __init__(self, graph: Graph, checkpoint: Checkpoint, linear: LinearOp) -> None:
        self._graph = graph
        self._op = graph.op
        self._model = checkpoint
        self._linear = linear

    def encoder(self) -> None:
        """Features in; out, the keys and values of the chosen rows, for itself and for the decoder."""
        graph, op, model = self._graph, self._op, self._model
        x = graph.input("features")
        for stride in (1, 2):
            weights = [model.tensor(f"encoder.conv{stride}.{part}") for part in ("weight", "bias")]
            x = op("Gelu", op("Conv", x, *weights, pads=[1, 1], strides=[stride]))
        x = op("Gather", op("Transpose", op("Squeeze", x, [0])), graph.index_input("rows"))
        positions = op("Gather", model.tensor("encoder.embed_positions.weight"), graph.index_input("positions"))
        x = op("Add", x, positions)

        for index in range(model.encoder_layers):
            layer = f"encoder.layers.{index}"
            query, *new = self._project(
                x,
                f"{layer}.self_attn_layer_norm",
                _widened(self._query(f"{layer}.self_attn"), 1),
                *self._audio_keys_and_values(f"{layer}.self_attn"),
            )
            every = []
            for name, rows in zip((f"keys{index}", f"values{index}"), new, strict=True):
                graph.half_output(f"new_{name}", rows)
                every.append(op("Concat", graph.half_input(name), rows, axis=0))
            batch = [op("Unsqueeze", part, [0]) for part in (query, *every)]
            attended = op("Squeeze", op("MultiHeadAttention", *batch, num_heads=model.heads, scale=1.0), [0])
            x = self._feed_forward(self._add(x, attended, f"{layer}.self_attn.out_proj"), layer)

        for index in range(model.decoder_layers):
            layers = self._audio_keys_and_values(f"decoder.layers.{index}.encoder_attn")
            keys, values = self._project(x, "encoder.layer_norm", *layers)
            graph.output(f"audio_keys{index}", keys)
            graph.output(f"audio_values{index}", values)

    def decoder(self) -> None:
        """Embedded tokens in; out, logits at the wanted positions and the grown keys and values."""
        graph, op, model = self._graph, self._op, self._model
        x, mask = graph.input("embedded"), graph.input("mask")
        for index in range(model.decoder_layers):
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
            x = self._add(x, self._attend(query, every[0], every[1], mask), f"{layer}.self_attn.out_proj")

            (query,) = self._project(
                x, f"{layer}.encoder_attn_layer_norm", _widened(self._query(f"{layer}.encoder_attn"), 1)
            )
            heard = self._attend(query, graph.input(f"audio_keys{index}"), graph.input(f"audio_values{index}"))
            x = self._feed_forward(self._add(x, heard, f"{layer}.encoder_attn.out_proj"), layer)

        x = op("Gather", x, graph.index_input("wanted"))
        (logits,) = self._project(x, "decoder.layer_norm", model.linear("decoder.embed_tokens"))
        graph.output("logits", logits)

    def _query(self, attention: str) -> Linear:
        layer, scale = self._model.linear(f"{attention}.q_proj"), HEAD_SIZE**-0.5
        return Linear(layer.weight * scale, layer.bias * scale)

    def _audio_keys_and_values(self, attention: str) -> tuple[Linear, Linear]:
        return _widened(self._model.linear(f"{attention}.k_proj"), 0), self._model.linear(f"{attention}.v_proj")

    def _project(self, x: Value, norm: str, *layers: Linear) -> list[Value]:
        """A layer norm, then several linear layers as one."""
        gain, shift = self._model.tensor(f"{norm}.weight"), self._model.tensor(f"{norm}.bias")
        weight = np.hstack([layer.weight for layer in layers])
        bias = np.hstack([layer.bias for layer in layers]) + shift @ weight
        weight *= gain[:, None]
        # Weights and activations each take half of a channel's size, so that both quantise well.
        share = np.square(weight).mean(axis=1) ** 0.25
        share = np.maximum(share, share.mean() / 100)
        normed = self._op("LayerNormalization", x, share)
        y = self._linear(self._graph, normed, Linear(weight / share[:, None], bias))
        return self._graph.split(y, [len(layer.bias) for layer in layers]) if len(layers) > 1 else [y]

    def _add(self, residual: Value, x: Value, name: str) -> Value:
        return self._op("Add", residual, self._linear(self._graph, x, self._model.linear(name)))

    def _feed_forward(self, x: Value, layer: str) -> Value:
        (hidden,) = self._project(x, f"{layer}.final_layer_norm", self._model.linear(f"{layer}.fc1"))
        return self._add(x, self._op("Gelu", hidden), f"{layer}.fc2")

    def _by_head(self, rows: Value) -> Value:
        return self._op("Transpose", self._op("Reshape", rows, [0, self._model.heads, -1]), perm=[1, 0, 2])

    def _attend(self, query: Value, keys: Value, values: Value, mask: Value | None = None) -> Value:
        """For a few queries plain products beat the fused operator, which rearranges every key."""
        op = self._op
        scores = op("FusedMatMul", self._by_head(query), keys, transB=1)
        weights = op("Softmax", op("Add", scores, mask) if mask else scores)
        return op("Reshape", op("Transpose", op("MatMul", weights, values), perm=[1, 0, 2]), [0, -1])


def _widened(layer: Linear, constant: float) -> Linear:
    """Give each head one more output, which is always `constant`."""
    ends = np.arange(HEAD_SIZE, len(layer.bias) + 1, HEAD_SIZE)
    return Linear(np.insert(layer.weight, ends, 0, axis=1), np.insert(layer.bias, ends, constant))
