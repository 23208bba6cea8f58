"""Proves that the kernels work, and finds out their generation."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from quoth.engines.checkpoint import HEAD_SIZE
from quoth.engines.cpu.runtime import ROWS
from quoth.engines.npu import audit
from quoth.engines.npu.device import Device
from quoth.engines.npu.formats import pack_weight, to_floats, to_halves
from quoth.engines.npu.kernels import ATTENTION, MATMUL, Kernels, Manifest, find_kernels, manifests
from quoth.engines.npu.streams import HEAD_STEP, KEY_ROWS, attention_stream, matmul_stream
from quoth.errors import QuothError
from quoth.paths import cache_dir

# About three times the error of rounding down, as the first generation does.
MATMUL_TOLERANCE = 0.06
ATTENTION_TOLERANCE = 0.2


@dataclass(frozen=True)
class TestedDevice:
    device: Device
    manifest: Manifest
    errors: dict[str, float]  # relative, in the worst row


def open_tested_device(generation: int | None) -> TestedDevice:
    """Raises what is missing or wrong. With no `generation`, the kernels' hash or else a trial of each decides."""
    device = Device()
    try:
        kernels = find_kernels()
        manifest = manifests()[generation] if generation else kernels.manifest or _find_generation(kernels)
        return TestedDevice(device, manifest, _self_test(device, kernels, manifest))
    except BaseException:
        device.close()
        raise


def _find_generation(kernels: Kernels) -> Manifest:
    """The verdict is kept, since trying the wrong generation can hang the NPU for seconds."""
    verdict = cache_dir() / f"xclbins-{hashlib.sha256(repr(kernels.sha256).encode()).hexdigest()[:16]}"
    with suppress(FileNotFoundError, ValueError, KeyError):
        return manifests()[int(verdict.read_text())]
    passed, problems = [], []
    for manifest in manifests().values():
        device = Device()
        try:
            _self_test(device, kernels, manifest)
            passed.append(manifest)
        except QuothError as error:
            problems.append(f"as generation {manifest.generation}: {error.message.partition(';')[0].rstrip('.')}")
        finally:
            device.close()
    if len(passed) != 1:
        outcome = "; ".join(problems) or "they pass as either generation, so set npu_generation"
        raise QuothError("npu_failed", f"The xclbins are unknown, and the self-test does not settle it ({outcome}).")
    verdict.parent.mkdir(parents=True, exist_ok=True)
    verdict.write_text(str(passed[0].generation))
    return passed[0]


def _self_test(device: Device, kernels: Kernels, manifest: Manifest) -> dict[str, float]:
    """Large enough for several tiles and rounds, whose count is what a wrong generation never learns."""
    random, width = np.random.default_rng(0), 2 * HEAD_STEP * HEAD_SIZE
    x, keys, values = to_floats(to_halves(random.standard_normal((3, KEY_ROWS, width), np.float32)))
    keys *= 2  # sharp enough that the padding keys, hidden or not, do not matter
    keys[ROWS:] = values[ROWS:] = 0
    device.load(kernels.folder)
    for argument, (name, copies) in enumerate((("test out", 1), ("test in", 1), ("test other", 2))):
        device.allocate(name, copies * x.size, argument)
    device.upload("test in", to_halves(x))

    device.upload("test other", pack_weight(values[:width]))
    device.run(MATMUL, matmul_stream(manifest, KEY_ROWS, width, width), "test out", "test in", "test other")
    result = to_floats(device.read("test out", KEY_ROWS, width))
    errors = {"matmul": audit.compare("matmul", result, x @ values[:width].T, MATMUL_TOLERANCE)}

    device.upload("test other", to_halves(np.vstack([keys, values])))
    stream = attention_stream(manifest, width // HEAD_SIZE, KEY_ROWS, ROWS)
    device.run(ATTENTION, stream, "test out", "test in", "test other")
    result = to_floats(device.read("test out", KEY_ROWS, width))
    expected = audit.attention(x[::16], keys[:ROWS], values[:ROWS])
    return errors | {"attention": audit.compare("attention", result[::16], expected, ATTENTION_TOLERANCE)}
