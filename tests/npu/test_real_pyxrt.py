"""Against the real pyxrt, in the root that setup.sh builds. There is no device."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from quoth.engines.npu import device, driver
from quoth.errors import QuothError
from quoth.paths import cache_dir

ROOT = cache_dir().parent / "quoth-rigs/xrt"
pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.geteuid() != 0, reason="only root can enter the rig")]

# Every call that the stand-in answers, and so every call that the driver makes, with its arguments' types.
CALLS = {
    "device.__init__": "int",
    "device.get_info": "xrt_info_device",
    "device.register_xclbin": "xclbin",
    "xclbin.__init__": "str",
    "xclbin.get_uuid": "",
    "hw_context.__init__": "device, uuid",
    "kernel.__init__": "hw_context, str",
    "kernel.group_id": "int",
    "kernel.__call__": "*args",
    "bo.__init__": "device, int, flags, int",
    "bo.map": "",
    "bo.sync": "xclBOSyncDirection, int, int",
    "run.wait": "int",
}


def real(code):
    command = "chroot", ROOT, "/usr/bin/python3", "-c", f"import pyxrt; {code}"
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_every_name_exists():
    names = set(re.findall(r"_xrt\.([\w.]+)", Path(driver.__file__).read_text()))
    assert len(names) >= 10
    assert real("; ".join(f"pyxrt.{name}" for name in names) + "; print('all')") == "all\n"


def test_every_signature_exists():
    standin = re.split(r"^class ", Path(__file__).with_name("standin").joinpath("pyxrt.py").read_text(), flags=re.M)
    public = {f"{c.partition(':')[0]}.{name}" for c in standin[1:] for name in re.findall(r"def (\w+)\(.*/", c)}
    assert public == set(CALLS)
    for call, wanted in CALLS.items():
        overloads = re.findall(r"\(self: [\w.]+(?:, )?(.*)\) ->", real(f"print(pyxrt.{call}.__doc__)"))
        assert wanted in [re.sub(r"\w+: (?:\w+(?:\.|::))*", "", overload) for overload in overloads], call


def test_with_no_device_it_says_so(tmp_path, monkeypatch):
    shutil.copy(driver.__file__, ROOT / "tmp/driver.py")
    python = tmp_path / "python3"
    python.write_text(f'#!/bin/sh\nexec chroot {ROOT} /usr/bin/python3 /tmp/driver.py "$2"\n')
    python.chmod(0o755)
    monkeypatch.setattr(device, "PYTHONS", (str(python),))
    with pytest.raises(QuothError, match="pyxrt finds no device in /dev/accel"):
        device.Device()
