import json
import sys
from pathlib import Path

import pytest

from quoth.engines.npu import selftest

STANDIN = Path(__file__).with_name("standin")


class StandIn:
    """A folder of kernels for the stand-in, and the variables that make Quoth find both."""

    def __init__(self, folder):
        self.folder = folder
        self.environment = {
            "PYTHONPATH": str(STANDIN),
            "PYTHONDONTWRITEBYTECODE": "1",
            "FLM_XCLBIN_PATH": str(folder),
            "PYXRT_FAULT": str(folder / "fault"),
        }
        self.install(2)

    def install(self, generation, hides_padding=True):
        kernels = self.folder / "xclbins/Whisper-V3-Turbo-NPU2"
        kernels.mkdir(parents=True, exist_ok=True)
        for name, kernel in (("encoder_mm.xclbin", "matmul"), ("encoder_attn.xclbin", "attention")):
            (kernels / name).write_text(
                json.dumps({"kernel": kernel, "generation": generation, "hides": hides_padding})
            )

    def fail(self, fault):
        (self.folder / "fault").write_text(fault)


@pytest.fixture
def npu(tmp_path, monkeypatch):
    standin = StandIn(tmp_path)
    for name, value in standin.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.syspath_prepend(STANDIN)
    # Never the system's Python, which may have a real pyxrt.
    monkeypatch.setattr("quoth.engines.npu.device.PYTHONS", (sys.executable,))
    monkeypatch.setattr(selftest, "cache_dir", lambda: tmp_path)
    return standin
