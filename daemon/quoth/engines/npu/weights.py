"""Packs the encoder's weights for the NPU, once, beside the prepared model."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from quoth.engines.checkpoint import Checkpoint, Linear
from quoth.engines.encoder import run_encoder
from quoth.engines.models import Model, building
from quoth.engines.npu.audit import fingerprint
from quoth.engines.npu.device import Device
from quoth.engines.npu.formats import block_rounded, pack_weight
from quoth.engines.npu.streams import WIDTH_STEP
from quoth.errors import QuothError
from quoth.recognition import Floats

# Added to every output of a layer norm, to carry the next layer's bias (see `_Packer._after_norm`).
NORM_OFFSET = 0.5
POSITIONS = "positions.npy"


@dataclass(frozen=True)
class Matrix:
    """A layer whose weights are in the NPU's buffer of the same name."""

    name: str
    inputs: int
    outputs: int
    # The gain of the norm before it, or else the bias that the host must add after it.
    vector: Floats
    fingerprint: Floats


def upload_weights(model: Model, device: Device) -> tuple[dict[str, Matrix], Floats]:
    """The layers by name, and the position embeddings."""
    folder = model.prepared / "npu"
    with building(folder) as scratch:
        if scratch:
            checkpoint = Checkpoint(model.checkpoint())
            run_encoder(_Packer(checkpoint, scratch), checkpoint.shape, None)
    matrices = {}
    try:
        for path in sorted(folder.glob("*.npz")):
            with np.load(path) as file:
                packed = file["packed"]
                outputs, inputs = packed.shape
                matrices[path.stem] = Matrix(path.stem, inputs, outputs, file["vector"], file["fingerprint"])
            device.allocate(path.stem, packed.size, 2)
            device.upload(path.stem, packed)
        return matrices, np.load(folder / POSITIONS)
    except (BadZipFile, EOFError, FileNotFoundError, ValueError):
        shutil.rmtree(folder)
        raise QuothError("bad_model", "The NPU's copy of the weights was damaged; start again to rebuild it.") from None


class _Packer:
    """Follows the encoder's steps, and saves the weights of each."""

    def __init__(self, checkpoint: Checkpoint, folder: Path) -> None:
        self._model = checkpoint
        self._folder = folder

    def convolve(self, x: None, name: str, stride: int) -> None:
        weight = self._model.tensor(f"{name}.weight").transpose(2, 1, 0)
        weight = weight.reshape(-1, weight.shape[-1])
        self._save(name, np.pad(weight, ((0, -len(weight) % WIDTH_STEP), (0, 0))), self._model.tensor(f"{name}.bias"))

    def add_positions(self, x: None, name: str) -> None:
        np.save(self._folder / POSITIONS, self._model.tensor(name))

    def attend(self, x: None, norm: str, attention: str, layer: int) -> None:
        self._after_norm(attention, norm, *(self._model.linear(f"{attention}.{part}_proj") for part in "qkv"))

    def expand(self, x: None, norm: str, name: str) -> None:
        self._after_norm(name, norm, self._model.linear(name))

    def add(self, residual: None, x: None, name: str) -> None:
        layer = self._model.linear(name)
        self._save(name, layer.weight, layer.bias)

    def hand_over(self, x: None, norm: str, attention: str, layer: int) -> None:
        self._after_norm(attention, norm, *(self._model.linear(f"{attention}.{part}_proj") for part in "kv"))

    def _after_norm(self, name: str, norm: str, *layers: Linear) -> None:
        """The kernel has no bias, and adding one on the host would cost a round trip.

        A normed row sums to zero, so a constant added to a column of weights changes nothing. Once the
        row is lifted by NORM_OFFSET it does: each column's constant is chosen to make that the bias.
        """
        gain, joined = self._model.after_norm(norm, *layers)
        constants = (joined.bias / NORM_OFFSET - gain @ joined.weight) / len(gain)
        # Rounding down lowers every input. With every second one negated, those errors cancel instead of adding up.
        signs = np.resize(np.array([1, -1], np.float32), len(gain))
        self._save(name, np.add(joined.weight, constants / gain[:, None]) * signs[:, None], gain * signs)

    def _save(self, name: str, weight: Floats, vector: Floats) -> None:
        rounded = block_rounded(np.ascontiguousarray(weight.T, np.float32))
        marks = fingerprint(rounded.T)
        np.savez(self._folder / f"{name}.npz", packed=pack_weight(rounded), vector=vector, fingerprint=marks)
