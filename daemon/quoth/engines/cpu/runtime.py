"""Runs the prepared graphs."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from quoth.recognition import Cancellation, Cancelled, Floats
from quoth.whisper.mel import FRAMES, HOP

Indices = NDArray[np.int64]

ROWS = FRAMES // 2  # the encoder has one row for every two frames
SAMPLES_PER_ROW = 2 * HOP


@cache
def _share_memory() -> None:
    """One arena for all sessions: each would otherwise keep what its own longest pass took."""
    cpu = onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    )
    onnxruntime.create_and_register_allocator(cpu, onnxruntime.OrtArenaCfg({}))


class Session:
    def __init__(self, path: Path, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        _share_memory()
        options.add_session_config_entry("session.use_env_allocators", "1")
        options.intra_op_num_threads = threads
        options.log_severity_level = 4
        # Threads spin between the operators of a run, and must not between runs.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        # The graphs are built as they should run, and every pass has new shapes.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.enable_mem_pattern = False
        # In the order of building, in which each result is used up before the next is made.
        options.execution_order = onnxruntime.ExecutionOrder.PRIORITY_BASED
        self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])

    def run(
        self, outputs: Sequence[str], inputs: Mapping[str, NDArray[Any]], cancellation: Cancellation
    ) -> list[Floats]:
        options = onnxruntime.RunOptions()
        options.log_severity_level = 4
        cancellation.on_request(lambda: setattr(options, "terminate", True))
        try:
            results: list[Floats] = self._session.run(outputs, inputs, options)
        except Exception:
            if cancellation.requested:
                raise Cancelled from None
            raise
        return results


def pair_names(prefix: str, layers: int) -> list[str]:
    """The graphs' names for the keys and values of each layer, in the order used throughout."""
    return [f"{prefix}{kind}{layer}" for layer in range(layers) for kind in ("keys", "values")]


def row_inputs(features: Floats, start: int, end: int, padding: Indices | None = None) -> dict[str, NDArray[Any]]:
    """What the encoder needs for rows `start` to `end`, and for later rows of `padding`."""
    first = max(start - 1, 0)  # the convolutions see one row to either side
    positions = np.arange(start, end) if padding is None else np.concatenate([np.arange(start, end), padding])
    return {
        "features": features[None, :, 2 * first : 2 * end + 2],
        "rows": np.minimum(positions, end - 1) - first,
        "positions": positions,
    }


def by_head(rows: NDArray[Any], heads: int) -> NDArray[Any]:
    return rows.reshape(len(rows), heads, -1).transpose(1, 0, 2)
