"""Whisper's decoder on the CPU."""

import os
import weakref
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from quoth.engines.checkpoint import HEAD_SIZE, Shape
from quoth.engines.cpu.padding import CLUSTERS
from quoth.engines.cpu.runtime import Session, pair_names
from quoth.recognition import Cancellation, Floats
from quoth.whisper.network import Fed

# The keys and values by which the decoder hears a window, by name, as (heads, clusters and rows, size).
Heard = dict[str, Floats]


class DecoderWeights:
    def __init__(self, prepared: Path, threads: int) -> None:
        self.shape = Shape.read(prepared)
        self.session = Session(prepared / "decoder.onnx", threads)
        self._positions = np.load(prepared / "positions.npy")
        self._embeddings = os.open(prepared / "embeddings.npy", os.O_RDONLY)
        weakref.finalize(self, os.close, self._embeddings)
        self._first_row = np.load(prepared / "embeddings.npy", mmap_mode="r").offset

    def embed(self, tokens: Sequence[int], position: int) -> Floats:
        """Rows are read as needed. Through a mapping, each would keep its neighbours in memory too, for good."""
        positions, size = self._positions[position : position + len(tokens)], self._positions[0].nbytes
        rows = b"".join(os.pread(self._embeddings, size, self._first_row + token * size) for token in tokens)
        embedded: Floats = np.frombuffer(rows, np.float32).reshape(positions.shape) + positions
        return embedded


class CpuDecoder:
    def __init__(self, weights: DecoderWeights, heard: Heard) -> None:
        self._weights = weights
        self._heard = heard
        self._names = pair_names("", weights.shape.decoder_layers)
        self._outputs = ["logits", "attention", *pair_names("grown_", weights.shape.decoder_layers)]
        self._past = [np.empty((weights.shape.heads, 0, HEAD_SIZE), np.float32)] * len(self._names)

    def feed(self, tokens: Sequence[int], position: int, wanted: Sequence[int], cancellation: Cancellation) -> Fed:
        weights, end = self._weights, position + len(tokens)
        inputs = {
            "embedded": weights.embed(tokens, position),
            "mask": np.triu(np.full((len(tokens), end), -np.inf, np.float32), position + 1),
            "wanted": np.array(wanted),
            **{name: past[:, :position] for name, past in zip(self._names, self._past, strict=True)},
            **self._heard,
        }
        logits, attention, *self._past = weights.session.run(self._outputs, inputs, cancellation)
        return Fed(logits, attention[..., CLUSTERS:])
