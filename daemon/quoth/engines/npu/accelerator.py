"""Decides which passes the NPU gets, and hands all back to the CPU when it fails."""

import threading
import time
from collections.abc import Callable

import numpy as np

from quoth.engines.choice import EngineOrder
from quoth.engines.cpu.network import CpuNetwork
from quoth.engines.cpu.padding import PEAK, opening_sound
from quoth.engines.cpu.runtime import ROWS, SAMPLES_PER_ROW, Indices
from quoth.engines.models import Model
from quoth.engines.npu.encoder import NpuEncoder
from quoth.engines.npu.selftest import open_tested_device
from quoth.engines.npu.streams import HEAD_STEP, ROW_STEP
from quoth.errors import QuothError
from quoth.recognition import Cancellation, Cancelled, Floats
from quoth.whisper.mel import log_mel
from quoth.whisper.network import Effort

_TIMED_ROWS = 200


class NpuAccelerator:
    def __init__(
        self, network: CpuNetwork, model: Model, order: EngineOrder, on_failure: Callable[[Exception], None]
    ) -> None:
        """Raises what stands in the way."""
        if network.shape.heads % HEAD_STEP:
            raise QuothError("no_npu", f"The model {model.name} is too narrow for the NPU; choose base or larger.")
        self.takes_all_finals = order.engine == "npu"
        self._on_failure = on_failure
        self._busy = threading.Lock()
        tested = open_tested_device(order.npu_generation)
        try:
            self._encoder = NpuEncoder(tested, model, network.shortcuts.summary_rows, order.threads)
            # The fewest rows for which a half pass, and a whole one, is no slower than the CPU.
            self._from_rows = {True: 0.0, False: 0.0} if self.takes_all_finals else self._measure(network)
        except BaseException:
            tested.device.close()
            raise
        self.reason = f"Kernels of generation {tested.manifest.generation}."
        if not self.takes_all_finals:
            half, whole = self._from_rows[True], max(self._from_rows[False], ROW_STEP)
            seconds = (half if half < ROW_STEP else whole) * 30 / ROWS
            self.reason += f" It is used where it is faster than the CPU: from {seconds:.0f} s of audio."

    def encode(self, features: Floats, positions: Indices, cancellation: Cancellation) -> list[Floats] | None:
        with self._busy:
            if len(positions) < self._from_rows[self._encoder.fits_half(positions)]:
                return None
            try:
                return self._encoder.encode(features, positions, cancellation)
            except Cancelled:
                raise
            except Exception as error:
                self._encoder.device.close()
                self._from_rows = dict.fromkeys(self._from_rows, np.inf)
                self.takes_all_finals = False
                self._on_failure(error)
                return None

    def _measure(self, network: CpuNetwork) -> dict[bool, float]:
        """The CPU is taken to need the same time for every row, which flatters it on long audio."""
        audio = np.resize(opening_sound(), _TIMED_ROWS * SAMPLES_PER_ROW)
        features = log_mel(audio, network.shape.bands, PEAK)
        cpu = min(_seconds(network.window(False).encode, audio, Effort.AUDIO) for _ in range(2))
        per_row = cpu / (_TIMED_ROWS + len(network.shortcuts.summary_rows))
        half, whole = (_seconds(self._encoder.encode, features, np.arange(rows)) for rows in (_TIMED_ROWS, ROWS))
        if half / per_row >= ROW_STEP and whole / per_row > ROWS:
            times = f"{whole:.2f} s against {per_row * ROWS:.2f} s for a window"
            raise QuothError("npu_slower", f"The NPU is slower than the CPU with this model, {times}.")
        return {True: half / per_row, False: whole / per_row}


def _seconds(encode: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    encode(*arguments, Cancellation())
    return time.perf_counter() - began
