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
class Linear:
    """y = x @ weight + bias"""

    weight: Floats
    bias: Floats


class Checkpoint:
    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_text())
        if config.get("model_type") != "whisper":
            raise QuothError("bad_model", f"{folder} holds a model that is not Whisper; choose another.")
        self.heads: int = config["d_model"] // HEAD_SIZE
        self.encoder_layers: int = config["encoder_layers"]
        self.decoder_layers: int = config["decoder_layers"]
        self._file: Any = safe_open(folder / WEIGHTS, "numpy")

    def tensor(self, name: str) -> Floats:
        return np.asarray(self._file.get_tensor("model." + name), np.float32)

    def linear(self, name: str) -> Linear:
        weight = self.tensor(f"{name}.weight").T
        has_bias = f"model.{name}.bias" in self._file.keys()  # noqa: SIM118 (not a dict)
        return Linear(weight, self.tensor(f"{name}.bias") if has_bias else np.zeros_like(weight[0]))
