"""Turns a checkpoint into the files that the CPU engine loads."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from quoth.engines.checkpoint import HEAD_SIZE, Checkpoint
from quoth.engines.cpu.architecture import Architecture, LinearOp
from quoth.engines.cpu.graph import build_graph
from quoth.engines.cpu.padding import PEAK, merge_padding, opening_sound
from quoth.engines.cpu.quantise import quantised_linear
from quoth.engines.cpu.runtime import ROWS, Session, by_head, pair_names, row_inputs
from quoth.engines.models import DESCRIPTIONS
from quoth.recognition import Cancellation
from quoth.whisper.mel import log_mel

STEPS = 4


def prepare(source: Path, target: Path, threads: int, linear: LinearOp = quantised_linear) -> Iterator[None]:
    """Fill `target` from the checkpoint in `source`, yielding after each of the STEPS."""
    checkpoint = Checkpoint(source)
    for name in DESCRIPTIONS:
        shutil.copyfile(source / name, target / name)
    np.save(target / "embeddings.npy", checkpoint.tensor("decoder.embed_tokens.weight"))
    np.save(target / "positions.npy", checkpoint.tensor("decoder.embed_positions.weight"))
    with build_graph(target / "decoder.onnx") as graph:
        Architecture(graph, checkpoint, linear).decoder()
    yield
    with build_graph(target / "encoder.onnx") as graph:
        Architecture(graph, checkpoint, linear).encoder()
    yield

    shape = checkpoint.shape
    inputs = row_inputs(log_mel(opening_sound(), shape.bands, PEAK), 0, ROWS)
    for name in pair_names("", shape.encoder_layers):
        inputs[name] = np.zeros((0, shape.heads * (HEAD_SIZE + name.startswith("keys"))), np.float16)
    names = pair_names("new_", shape.encoder_layers) + pair_names("audio_", shape.decoder_layers)
    outputs = Session(target / "encoder.onnx", threads).run(names, inputs, Cancellation())
    yield
    window = [by_head(rows.astype(np.float32, copy=False), shape.heads) for rows in outputs]
    merge_padding(window[0::2], window[1::2]).save(target / "padding.safetensors")
    yield
