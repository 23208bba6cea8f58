"""What `quoth doctor` checks about the NPU."""

import os
import platform
import re
import resource
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from quoth.engines.checkpoint import Shape
from quoth.engines.choice import EngineOrder, choose_model
from quoth.engines.cpu.padding import PEAK, opening_sound
from quoth.engines.cpu.runtime import ROWS
from quoth.engines.cpu.shortcuts import shortcuts_for
from quoth.engines.npu.device import Device
from quoth.engines.npu.encoder import NpuEncoder
from quoth.engines.npu.kernels import ATTENTION, MATMUL, find_kernels
from quoth.engines.npu.selftest import TestedDevice, open_tested_device
from quoth.errors import QuothError
from quoth.findings import Finding
from quoth.recognition import Cancellation
from quoth.whisper.mel import log_mel

PCI = Path("/sys/bus/pci/devices")
NODES = Path("/dev/accel")
AMD, XDNA1, XDNA2 = "0x1022", "0x1502", "0x17f0"
FIRST_FIRMWARE = (1, 1)
MEMLOCK_BYTES = 2 * 2**30  # turbo's weights and buffers take 1.6 GB


def findings(order: EngineOrder, timed: bool) -> Iterator[Finding]:
    """Without an NPU, or with another engine chosen, nothing that is missing counts as a failure."""
    cards = {_read(card / "device"): card for card in PCI.glob("*") if _read(card / "vendor") == AMD}
    needed = order.engine == "npu" or (order.engine == "auto" and XDNA2 in cards)
    for finding in _check(cards, order, timed):
        yield finding if needed or finding.state == "ok" else replace(finding, state="absent")


def _check(cards: dict[str, Path], order: EngineOrder, timed: bool) -> Iterator[Finding]:
    def result(part: str, passed: object, detail: str, fix: str) -> Finding:
        return Finding(f"npu {part}", "ok", detail) if passed else Finding(f"npu {part}", "failed", detail, fix)

    card = cards.get(XDNA2)
    kind = "XDNA2" if card else "XDNA1, which cannot run the kernels" if XDNA1 in cards else "none found"
    yield result("device", card, kind, "It takes a Ryzen AI 300 or later, with the NPU enabled in the BIOS.")
    bound = card and (card / "driver").resolve().name == "amdxdna"
    driver = f"amdxdna is {'' if bound else 'not '}bound, on Linux {platform.release().partition('-')[0]}"
    yield result("driver", bound, driver, "Install Linux 7.0 or later, or amdxdna-dkms.")
    firmware = _read(card / "fw_version") if card else ""
    recent = tuple(map(int, re.findall(r"\d+", firmware))) >= FIRST_FIRMWARE
    yield result("firmware", recent, firmware or "unknown", "Install a linux-firmware with NPU firmware 1.1 or later.")
    nodes = list(NODES.glob("accel*"))
    usable = any(os.access(node, os.R_OK | os.W_OK) for node in nodes)
    access = "/dev/accel can be opened" if usable else "/dev/accel is " + ("not writable" if nodes else "empty")
    fix = "Run `quoth setup --npu`, or join the group render, and log in again." if nodes else "Load the driver."
    yield result("permissions", usable, access, fix)
    limit, _ = resource.getrlimit(resource.RLIMIT_MEMLOCK)
    unlimited = limit == resource.RLIM_INFINITY
    size = "unlimited" if unlimited else f"{limit >> 20} MiB"
    yield result("memlock", unlimited or limit >= MEMLOCK_BYTES, size, "Run `quoth setup --npu`, and reboot.")

    try:
        (device := Device()).close()
        yield Finding("npu pyxrt", "ok", f"opens {device.name}")
    except QuothError as error:
        yield Finding.of("npu pyxrt", error)
    try:
        kernels = find_kernels()
        known = f"generation {kernels.manifest.generation}" if kernels.manifest else " ".join(kernels.sha256.values())
        yield Finding("npu xclbins", "ok", known)
    except QuothError as error:
        yield Finding.of("npu xclbins", error)
        return
    try:
        tested = open_tested_device(order.npu_generation)
        with closing(tested.device):
            errors = ", ".join(f"{name} off by {error:.1%}" for name, error in tested.errors.items())
            yield Finding("npu self-test", "ok", f"generation {tested.manifest.generation}; {errors}")
            if timed:
                yield from _time_stages(tested, order)
    except QuothError as error:
        yield Finding.of("npu self-test", error)


def _time_stages(tested: TestedDevice, order: EngineOrder) -> Iterator[Finding]:
    """On noise, so that the report holds nothing of the user's."""
    model = choose_model(order).model
    model.prepare(order.threads)
    shape = Shape.read(model.prepared)
    encoder = NpuEncoder(tested, model, shortcuts_for(shape).summary_rows, order.threads)
    features = log_mel(opening_sound(), shape.bands, PEAK)
    for name, rows in (("half window", ROWS // 3), ("whole window", ROWS)):
        tested.device.take_seconds()
        began = time.perf_counter()
        encoder.encode(features, np.arange(rows), Cancellation())
        total, stages = time.perf_counter() - began, tested.device.take_seconds()
        kernels = {"matmul": stages.pop(MATMUL), "attention": stages.pop(ATTENTION)}
        stages = kernels | stages | {"host arithmetic": total - sum(kernels.values()) - sum(stages.values())}
        times = ", ".join(f"{stage} {seconds:.3f} s" for stage, seconds in stages.items())
        yield Finding(f"npu {name}", "ok", f"{shape.encoder_layers} layers of {shape.width}: {times}")


def _read(path: Path) -> str:
    with suppress(OSError):
        return path.read_text().strip()
    return ""
