"""A strict stand-in for pyxrt, whose NPU is `dma.Array`.

A buffer's host side and device side stay apart until a sync. An "xclbin" is a JSON file that says which
kernel it is and how it behaves. PYXRT_FAULT names a file; while that holds a fault's name, the fault acts.
"""

import enum
import json
import os
import time
from pathlib import Path

import numpy as np
from cores import Attention, Matmul
from dma import Array, Stalled

xclBOSyncDirection = enum.Enum("xclBOSyncDirection", "XCL_BO_SYNC_BO_TO_DEVICE XCL_BO_SYNC_BO_FROM_DEVICE")
ert_cmd_state = enum.Enum("ert_cmd_state", "ERT_CMD_STATE_COMPLETED ERT_CMD_STATE_TIMEOUT")
xrt_info_device = enum.Enum("xrt_info_device", "name")

STREAM_GROUP, HOST_GROUP = 65537, 65536
NOT_A_NUMBER = 0xFF


def _fault(name):
    path = Path(os.environ.get("PYXRT_FAULT", "/nonexistent"))
    return path.exists() and path.read_text() == name


class device:
    def __init__(self, index, /):
        if index != 0 or _fault("no device"):
            raise RuntimeError(f"No such device with index '{index}'")
        self._registered = []

    def get_info(self, what, /):
        assert what is xrt_info_device.name
        return "RyzenAI-npu1" if _fault("XDNA1") else "NPU Strix"

    def register_xclbin(self, xclbin, /):
        self._registered.append(xclbin.get_uuid())


class xclbin:
    def __init__(self, path, /):
        assert isinstance(path, str)
        self._uuid = json.loads(Path(path).read_text())

    def get_uuid(self, /):
        return self._uuid


class hw_context:
    def __init__(self, device, uuid, /):
        assert any(uuid is known for known in device._registered), "the xclbin is not registered"
        self._cores = {"matmul": Matmul, "attention": Attention}[uuid["kernel"]](uuid["generation"], uuid["hides"])
        self._array = Array(self._cores)


class bo:
    flags = enum.Enum("flags", "host_only cacheable")
    host_only, cacheable = flags

    def __init__(self, device, size, flags, group, /):
        assert group == (STREAM_GROUP if flags is bo.cacheable else HOST_GROUP)
        if _fault("memlock"):
            raise RuntimeError(f"mmap(addr=0, len={size}) failed (err=-11): Resource temporarily unavailable")
        self._flags = flags
        self._host, self._device = np.zeros(size, np.uint8), np.full(size, NOT_A_NUMBER, np.uint8)
        self._synced = self._host.copy() if size < 2**22 else None

    def map(self, /):
        return memoryview(self._host)

    def sync(self, direction, size, offset, /):
        assert 0 < size <= offset + size <= len(self._host)
        part = slice(offset, offset + size)
        if direction is xclBOSyncDirection.XCL_BO_SYNC_BO_TO_DEVICE:
            if not (_fault("no sync to the device") and self._flags is bo.host_only):
                self._device[part] = self._host[part]
        elif not _fault("no sync from the device"):
            self._host[part] = self._device[part]
        if self._synced is not None:
            self._synced[part] = self._host[part]


class kernel:
    def __init__(self, context, name, /):
        assert name == "MLIR_AIE"
        self._context = context

    def group_id(self, argument, /):
        return {1: STREAM_GROUP, 3: HOST_GROUP, 4: HOST_GROUP, 5: HOST_GROUP}[argument]

    def __call__(self, opcode, stream, size, /, *buffers):
        assert opcode == 3 and type(size) is int and stream._flags is bo.cacheable
        assert len(buffers) == 3 and all(buffer._flags is bo.host_only for buffer in buffers)
        output = buffers[0]
        assert output._synced is None or np.array_equal(output._host, output._synced), "an unsynced write would land"
        return run(self._context, stream._device[:size].view("<u4"), [b._device.view("<u2") for b in buffers])


class run:
    def __init__(self, context, stream, memories):
        self._work = context, stream, memories

    def wait(self, milliseconds, /):
        """Nothing is computed before this, and a wait without a time-out is refused."""
        assert milliseconds > 0
        context, stream, memories = self._work
        if _fault("crash"):
            os.abort()
        if _fault("freeze"):
            time.sleep(600)
        try:
            context._array.execute(stream.tolist(), memories)
        except Stalled:
            return ert_cmd_state.ERT_CMD_STATE_TIMEOUT
        if _fault(f"wrong {type(context._cores).__name__.lower()}"):
            memories[0] ^= 0x8000
        return ert_cmd_state.ERT_CMD_STATE_TIMEOUT if _fault("hang") else ert_cmd_state.ERT_CMD_STATE_COMPLETED
