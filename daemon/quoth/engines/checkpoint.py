"""Reads a Whisper checkpoint in Hugging Face's layout."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from quoth.engines.models import WEIGHTS
from quoth.errors import QuothError
from quoth.recognition import Floats

HEAD_SIZE = 64


@dataclass(frozen=True)
class Shape:
    bands: int
    heads: int
    encoder_layers: int
    decoder_layers: int

    @classmethod
    def read(cls, folder: Path) -> "Shape":
        config = json.loads((folder / "config.json").read_text())
        if config.get("model_type") != "whisper":
            raise QuothError("bad_model", f"{folder} holds a model that is not Whisper; choose another.")
        names = ("num_mel_bins", "encoder_attention_heads", "encoder_layers", "decoder_layers")
        return cls(*(config[name] for name in names))

    @property
    def width(self) -> int:
        return self.heads * HEAD_SIZE


@dataclass(frozen=True)
class Linear:
    """y = x @ weight + bias"""

    weight: Floats
    bias: Floats


class Checkpoint:
    def __init__(self, folder: Path) -> None:
        self.shape = Shape.read(folder)
        self._file: Any = safe_open(folder / WEIGHTS, "numpy")
        self._folder = folder

    def alignment_heads(self) -> list[list[int]]:
        """Each decoder layer's heads that follow the speech. Where none is named, the upper half does well enough."""
        layers, heads = range(self.shape.decoder_layers), range(self.shape.heads)
        named = json.loads((self._folder / "generation_config.json").read_bytes()).get("alignment_heads") or []
        found = [[head for head in heads if [layer, head] in named] for layer in layers]
        return found if any(found) else [list(heads) if layer >= len(layers) // 2 else [] for layer in layers]

    def tensor(self, name: str) -> Floats:
        return np.asarray(self._file.get_tensor("model." + name), np.float32)

    def linear(self, name: str) -> Linear:
        weight = self.tensor(f"{name}.weight").T
        has_bias = f"model.{name}.bias" in self._file.keys()  # noqa: SIM118 (not a dict)
        return Linear(weight, self.tensor(f"{name}.bias") if has_bias else np.zeros_like(weight[0]))

    def after_norm(self, norm: str, *layers: Linear) -> tuple[Floats, Linear]:
        """Several layers as one, with the gain and shift of the norm before them folded in.

        Also returns the gain to give that norm instead: weights and activations then each take
        half of a channel's size, so that both quantise well.
        """
        gain, shift = self.tensor(f"{norm}.weight"), self.tensor(f"{norm}.bias")
        weight = np.hstack([layer.weight for layer in layers])
        bias = np.hstack([layer.bias for layer in layers]) + shift @ weight
        weight *= gain[:, None]
        share = np.square(weight).mean(axis=1) ** 0.25
        share = np.maximum(share, share.mean() / 100)
        return share, Linear(weight / share[:, None], bias)
