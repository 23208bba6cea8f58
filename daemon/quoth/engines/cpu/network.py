"""The network on the CPU, computing only the rows that are not kept from earlier."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from quoth.engines.cpu.padding import CLUSTERS, SOUND_ROWS, Padding
from quoth.engines.cpu.runtime import ROWS, SAMPLES_PER_ROW, Session, by_head, pair_names, row_inputs
from quoth.engines.cpu.shortcuts import final_effort
from quoth.recognition import Cancellation, Floats
from quoth.whisper.mel import log_mel
from quoth.whisper.network import Effort

# All audio is brought to the level of typical speech, at which the padding was computed.
PEAK = 1.3
# The silence next to the audio depends on it too much to be kept.
MARGIN_ROWS = 25
# A row is kept for good once it has been computed with this much audio after it.
RECENT_ROWS = 210
# A longer pass is seldom followed by another, and keeping its rows would double its memory.
MAX_NEW_KEPT_ROWS = 600


@dataclass(frozen=True)
class Shape:
    bands: int
    heads: int
    encoder_layers: int
    decoder_layers: int

    @classmethod
    def read(cls, folder: Path) -> "Shape":
        config = json.loads((folder / "config.json").read_text())
        names = ("num_mel_bins", "encoder_attention_heads", "encoder_layers", "decoder_layers")
        return cls(*(config[name] for name in names))


class CpuNetwork:
    def __init__(self, prepared: Path, threads: int) -> None:
        self.shape = Shape.read(prepared)
        self.encoder = Session(prepared / "encoder.onnx", threads)
        self.decoder = Session(prepared / "decoder.onnx", threads)
        self.padding = Padding.load(prepared / "padding.safetensors")
        # Mapped, so that only the tokens in use take memory.
        self.embeddings = np.load(prepared / "embeddings.npy", mmap_mode="r")
        self.positions = np.load(prepared / "positions.npy")

    def window(self, growing: bool) -> "CpuWindow":
        return CpuWindow(self, growing)

    def final_effort(self, language: str) -> Effort:
        return final_effort(self.shape.encoder_layers, self.shape.decoder_layers, language)


class CpuWindow:
    def __init__(self, network: CpuNetwork, growing: bool) -> None:
        self._network = network
        self._growing = growing
        self._samples = 0
        self._kept_samples = 0
        self._effort = Effort.RECENT
        # The encoder's keys and values: the padding's clusters, then room for the audio's rows.
        self._kept = [
            np.empty((CLUSTERS + ROWS * growing, part[0, :, 0].size), np.float16)
            for _ in range(network.shape.encoder_layers)
            for part in (network.padding.keys, network.padding.values)
        ]
        # The same for the decoder's attention to the audio, by head and without spare room.
        self.heard: dict[str, Floats] = {}

    def decoder(self) -> "CpuDecoder":
        return CpuDecoder(self._network, self.heard)

    def encode(self, audio: Floats, effort: Effort, cancellation: Cancellation) -> None:
        if len(audio) == self._samples and effort <= self._effort:
            return
        network, shape = self._network, self._network.shape
        start, end = self._rows_to_compute(len(audio), effort)
        padding = [
            part for pair in zip(network.padding.keys_from(end), network.padding.values, strict=True) for part in pair
        ]
        inputs = row_inputs(log_mel(audio, shape.bands, PEAK), start, end)
        for name, kept, merged in zip(pair_names("", shape.encoder_layers), self._kept, padding, strict=False):
            by_head(kept, shape.heads)[:, :CLUSTERS] = merged
            inputs[name] = kept[: CLUSTERS + start]

        keeping = self._growing and end - start <= MAX_NEW_KEPT_ROWS
        for_decoder = pair_names("audio_", shape.decoder_layers)
        for_encoder = pair_names("new_", shape.encoder_layers) if keeping else []
        outputs = network.encoder.run(for_decoder + for_encoder, inputs, cancellation)

        for name, merged, new in zip(for_decoder, padding[len(self._kept) :], outputs, strict=False):
            earlier = self.heard.get(name, merged)[:, CLUSTERS : CLUSTERS + start]
            self.heard[name] = np.concatenate([merged, earlier, by_head(new, shape.heads)], axis=1)
        for kept, new in zip(self._kept, outputs[len(for_decoder) :], strict=False):
            kept[CLUSTERS + start : CLUSTERS + end] = new
        self._samples = len(audio)
        self._kept_samples = len(audio) if keeping else min(self._kept_samples, len(audio))
        self._effort = Effort.RECENT if start else Effort.AUDIO if end < ROWS else Effort.WINDOW

    def _rows_to_compute(self, samples: int, effort: Effort) -> tuple[int, int]:
        if effort == Effort.WINDOW:
            return 0, ROWS
        end = min(max(samples // SAMPLES_PER_ROW + MARGIN_ROWS, SOUND_ROWS), ROWS)
        if effort == Effort.AUDIO:
            return 0, end
        return max(min(samples, self._kept_samples) // SAMPLES_PER_ROW - RECENT_ROWS, 0), end


class CpuDecoder:
    def __init__(self, network: CpuNetwork, heard: dict[str, Floats]) -> None:
        self._network = network
        self._heard = heard
        self._names = pair_names("", network.shape.decoder_layers)
        self._outputs = ["logits", *pair_names("grown_", network.shape.decoder_layers)]
        self._past = [network.padding.values[0, :, :0]] * len(self._names)

    def feed(self, tokens: Sequence[int], position: int, wanted: Sequence[int], cancellation: Cancellation) -> Floats:
        network, end = self._network, position + len(tokens)
        inputs = {
            "embedded": network.embeddings[list(tokens)] + network.positions[position:end],
            "mask": np.triu(np.full((len(tokens), end), -np.inf, np.float32), position + 1),
            "wanted": np.array(wanted),
            **{name: past[:, :position] for name, past in zip(self._names, self._past, strict=True)},
            **self._heard,
        }
        logits, *self._past = network.decoder.run(self._outputs, inputs, cancellation)
        return logits
