"""Decides which model to run."""

import hashlib
import json
import os
import platform
from dataclasses import dataclass, field
from pathlib import Path

from quoth.engines.models import Model, prepared_root

# Most accurate first, with the multiply-adds of one encoder row, in millions, and the memory to
# prepare it, in GB. medium is slower and less accurate than turbo.
CANDIDATES = (("large-v3-turbo", 642, 6), ("small", 99, 2), ("base", 22, 1), ("tiny", 8, 0))
# A model is live if a partial, which encodes about this many rows, leaves time for its tokens.
PARTIAL_ROWS = 250
WINDOW_ROWS = 1500
LIVE_SECONDS = 0.3


@dataclass(frozen=True)
class EngineOrder:
    """What the settings ask for."""

    model: str
    threads: int
    english: bool  # no other language is expected
    engine: str = "cpu"
    npu_generation: int | None = None
    url: str = field(default="", repr=False)
    key: str = field(default="", repr=False)
    certificate: Path | None = None


@dataclass(frozen=True)
class Choice:
    model: Model
    reason: str


def choose_model(order: EngineOrder) -> Choice:
    if order.model.lower() != "auto":
        return Choice(Model.named(order.model), "chosen in the settings")
    return pick(order, _speed(order.threads), os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 1e9)


def pick(order: EngineOrder, speed: float, memory: float) -> Choice:
    """The best live model for `speed` multiply-adds a second and `memory` GB; at worst the smallest."""
    passed_over = ""
    for name, millions, needed in CANDIDATES:
        # Outside English, turbo's finals need the full window, which may take three times as long as a partial.
        rows = WINDOW_ROWS / 3 if name == "large-v3-turbo" and not order.english else PARTIAL_ROWS
        seconds = rows * millions * 1e6 / speed
        if (seconds <= LIVE_SECONDS and memory >= needed) or name == CANDIDATES[-1][0]:
            break
        need = f"{seconds:.2f} s" if memory >= needed else f"{needed} GB of memory"
        passed_over = f"; {name} would need {need}"
    reason = f"auto: about {seconds:.2f} s a pass on {order.threads} threads, of {LIVE_SECONDS} s allowed{passed_over}"
    return Choice(Model.named(name), reason)


def _speed(threads: int) -> float:
    """Measured once for each processor and number of threads."""
    about = [
        line for line in Path("/proc/cpuinfo").read_text().splitlines() if line.startswith(("model name", "CPU part"))
    ]
    machine = hashlib.sha256(repr((platform.machine(), sorted(set(about)), threads)).encode()).hexdigest()[:12]
    path = prepared_root() / f"speed-{machine}.json"
    try:
        return float(json.loads(path.read_text()))
    except (FileNotFoundError, ValueError):
        from quoth.engines.cpu.speed import measure_speed

        speed = measure_speed(threads)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(speed))
        return speed
