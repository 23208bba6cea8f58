"""faster-whisper, on the same checkpoint as Quoth."""

import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from faster_whisper import WhisperModel

from quoth.engines.checkpoint import Checkpoint
from quoth.engines.models import Model
from quoth.recognition import Floats
from quoth.whisper.tokenizer import TIMESTAMPS

GREEDY = {"beam_size": 1, "without_timestamps": True}


def load_peer(model: str, threads: int, arithmetic: str = "int8") -> Any:
    with tempfile.TemporaryDirectory() as folder:
        _convert(Model.named(model).checkpoint(), Path(folder))
        return WhisperModel(folder, device="cpu", compute_type=arithmetic, cpu_threads=threads)


def peer_text(peer: Any, audio: Floats, language: str | None, **options: Any) -> str:
    segments, _ = peer.transcribe(audio, language=language, **GREEDY | options)
    return "".join(segment.text for segment in segments)


def _convert(source: Path, target: Path) -> None:
    """Write CTranslate2's format. Its own converter would need PyTorch."""
    model = Checkpoint(source)
    shape = model.shape
    spec = WhisperSpec(shape.encoder_layers, shape.heads, shape.decoder_layers, shape.heads)

    def linear(into: Any, *names: str) -> None:
        layers = [model.linear(name) for name in names]
        into.weight = np.ascontiguousarray(np.vstack([layer.weight.T for layer in layers]))
        into.bias = np.hstack([layer.bias for layer in layers])

    def norm(into: Any, name: str) -> None:
        into.gamma, into.beta = model.tensor(f"{name}.weight"), model.tensor(f"{name}.bias")

    def attention(into: Any, name: str, *groups: list[str]) -> None:
        for slot, group in zip(into.linear, (*groups, ["out"]), strict=True):
            linear(slot, *(f"{name}.{part}_proj" for part in group))
        norm(into.layer_norm, f"{name}_layer_norm")

    for side, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.position_encodings.encodings = model.tensor(f"{side}.embed_positions.weight")
        norm(stack.layer_norm, f"{side}.layer_norm")
        for index, layer in enumerate(stack.layer):
            name = f"{side}.layers.{index}"
            attention(layer.self_attention, f"{name}.self_attn", ["q", "k", "v"])
            if side == "decoder":
                attention(layer.attention, f"{name}.encoder_attn", ["q"], ["k", "v"])
            linear(layer.ffn.linear_0, f"{name}.fc1")
            linear(layer.ffn.linear_1, f"{name}.fc2")
            norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
    for name in ("conv1", "conv2"):
        convolution = getattr(spec.encoder, name)
        convolution.weight, convolution.bias = (model.tensor(f"encoder.{name}.{part}") for part in ("weight", "bias"))
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = model.tensor("decoder.embed_tokens.weight")

    definition = json.loads((source / "tokenizer.json").read_bytes())
    ids = definition["model"]["vocab"] | {token["content"]: token["id"] for token in definition["added_tokens"]}
    spec.register_vocabulary(sorted(ids, key=ids.get)[: ids["<|notimestamps|>"] + 1 + TIMESTAMPS])
    generation = json.loads((source / "generation_config.json").read_bytes())
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.validate()
    spec.optimize(quantization="float32")
    spec.save(str(target))
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
    (target / "preprocessor_config.json").write_text(json.dumps({"feature_size": shape.bands}))
