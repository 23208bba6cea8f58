"""The network on the CPU, computing only the rows that are not kept from earlier."""

from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from quoth.engines.checkpoint import Shape
from quoth.engines.cpu.decoder import CpuDecoder, DecoderWeights, Heard
from quoth.engines.cpu.padding import CLUSTERS, PEAK, SOUND_ROWS, Padding
from quoth.engines.cpu.runtime import ROWS, SAMPLES_PER_ROW, Indices, Session, by_head, pair_names, row_inputs
from quoth.engines.cpu.shortcuts import shortcuts_for
from quoth.recognition import Cancellation, Floats
from quoth.whisper.mel import log_mel
from quoth.whisper.network import Effort

# The silence next to the audio depends on it too much to be kept.
MARGIN_ROWS = 25
# A row is kept for good once it has been computed with this much audio after it.
RECENT_ROWS = 210
# A longer pass is seldom followed by another, and keeping its rows would double its memory.
MAX_NEW_KEPT_ROWS = 600


class Accelerator(Protocol):
    """Other hardware, which is offered every pass that starts at the first row and serves a final."""

    # Finals then never build on the CPU's partials.
    takes_all_finals: bool

    def encode(self, features: Floats, positions: Indices, cancellation: Cancellation) -> list[Floats] | None:
        """The decoder's keys and values for these rows, or None to leave the pass to the CPU."""


class CpuNetwork:
    def __init__(self, prepared: Path, threads: int) -> None:
        self.shape = Shape.read(prepared)
        self.shortcuts = shortcuts_for(self.shape)
        self.accelerator: Accelerator | None = None
        self.encoder = Session(prepared / "encoder.onnx", threads)
        self.decoder = DecoderWeights(prepared, threads)
        self.padding = Padding.load(prepared / "padding.safetensors")

    def window(self, growing: bool) -> "CpuWindow":
        return CpuWindow(self, growing)

    def final_effort(self, language: str) -> Effort:
        effort = self.shortcuts.english if language == "en" else self.shortcuts.others
        return max(effort, Effort.AUDIO) if self.accelerator and self.accelerator.takes_all_finals else effort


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
        self.heard: Heard = {}

    def decoder(self) -> CpuDecoder:
        return CpuDecoder(self._network.decoder, self.heard)

    def encode(self, audio: Floats, effort: Effort, cancellation: Cancellation) -> None:
        if len(audio) == self._samples and effort <= self._effort:
            return
        network, shape = self._network, self._network.shape
        start, end = self._rows_to_compute(len(audio), effort)
        summary = np.array([row for row in network.shortcuts.summary_rows if row >= end], np.int64)
        fresh = np.concatenate([np.arange(end), summary])
        padding = network.padding.without(fresh)
        features = log_mel(audio, shape.bands, PEAK)

        outputs, keeping = None, False
        if network.accelerator and (effort > Effort.RECENT or not self._growing):
            outputs = network.accelerator.encode(features, fresh, cancellation)
        if outputs is None:
            keeping = self._growing and end - start <= MAX_NEW_KEPT_ROWS
            inputs = row_inputs(features, start, end, summary)
            outputs = self._compute(inputs, padding, start, end if keeping else start, cancellation)

        names = pair_names("audio_", shape.decoder_layers)
        for name, merged, new in zip(names, padding[len(self._kept) :], outputs, strict=True):
            earlier = self.heard.get(name, merged)[:, CLUSTERS : CLUSTERS + start]
            self.heard[name] = np.concatenate([merged, earlier, by_head(new, shape.heads)], axis=1)
        self._samples = len(audio)
        self._kept_samples = len(audio) if keeping else min(self._kept_samples, len(audio))
        self._effort = Effort.RECENT if start else Effort.AUDIO if end < ROWS else Effort.WINDOW

    def _compute(
        self, inputs: dict[str, NDArray[Any]], padding: list[Floats], start: int, end: int, cancellation: Cancellation
    ) -> list[Floats]:
        """The decoder's keys and values. The encoder's own are kept for the rows from `start` to `end`."""
        shape = self._network.shape
        for name, kept, merged in zip(pair_names("", shape.encoder_layers), self._kept, padding, strict=False):
            by_head(kept, shape.heads)[:, :CLUSTERS] = merged
            inputs[name] = kept[: CLUSTERS + start]
        for_decoder = pair_names("audio_", shape.decoder_layers)
        for_encoder = pair_names("new_", shape.encoder_layers) if end > start else []
        outputs = self._network.encoder.run(for_decoder + for_encoder, inputs, cancellation)
        for kept, new in zip(self._kept, outputs[len(for_decoder) :], strict=False):
            kept[CLUSTERS + start : CLUSTERS + end] = new[: end - start]
        return outputs[: len(for_decoder)]

    def _rows_to_compute(self, samples: int, effort: Effort) -> tuple[int, int]:
        if effort == Effort.WINDOW:
            return 0, ROWS
        end = min(max(samples // SAMPLES_PER_ROW + MARGIN_ROWS, SOUND_ROWS), ROWS)
        if effort == Effort.AUDIO:
            return 0, end
        return max(min(samples, self._kept_samples) // SAMPLES_PER_ROW - RECENT_ROWS, 0), end
