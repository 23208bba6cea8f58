"""The only process that touches pyxrt, which exists just for the system's Python and holds the GIL.

It runs as a script, on the standard library alone. Each line on its input is a JSON list of
calls on `Driver`, and is answered by one line. Data goes through shared memory.
"""

from __future__ import annotations

import json
import mmap
import os
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

RUN_MILLISECONDS = 5000  # the longest call should take under 100
OPCODE = 3  # "run this instruction stream"
STREAM_ARGUMENT, FIRST_BUFFER_ARGUMENT = 1, 3


class Driver:
    def __init__(self, shared: memoryview) -> None:
        # Where AMD's own packages put it. Distributions use the usual path.
        sys.path.append("/opt/xilinx/xrt/python")
        import pyxrt

        self._xrt = pyxrt
        self._shared = shared
        self._kernels: dict[str, Any] = {}
        self._buffers: dict[str, Any] = {}
        self._streams: dict[str, tuple[str, int]] = {}
        self._kept: list[Any] = []  # what must outlive the objects that were made from it
        self._seconds: Counter[str] = Counter()

    def open(self) -> str:
        self._device = self._xrt.device(0)
        return str(self._device.get_info(self._xrt.xrt_info_device.name))

    def load(self, path: str) -> None:
        xclbin = self._xrt.xclbin(path)
        self._device.register_xclbin(xclbin)
        context = self._xrt.hw_context(self._device, xclbin.get_uuid())
        self._kernels[path.rpartition("/")[2]] = self._xrt.kernel(context, "MLIR_AIE")
        self._kept += [xclbin, context]

    def allocate(self, name: str, size: int, kernel: str, argument: int) -> None:
        group = self._kernels[kernel].group_id(FIRST_BUFFER_ARGUMENT + argument)
        self._buffers[name] = self._xrt.bo(self._device, size, self._xrt.bo.host_only, group)
        # Whatever the system wrote to clear it would otherwise land on top of a later result.
        self._sync(name, self._xrt.xclBOSyncDirection.XCL_BO_SYNC_BO_TO_DEVICE, size)

    def add_stream(self, name: str, kernel: str, words: str) -> None:
        stream, group = bytes.fromhex(words), self._kernels[kernel].group_id(STREAM_ARGUMENT)
        self._buffers[name] = self._xrt.bo(self._device, len(stream), self._xrt.bo.cacheable, group)
        self._streams[name] = kernel, len(stream)
        self._upload(name, memoryview(stream))

    def write(self, name: str, size: int) -> None:
        self._upload(name, self._shared[:size])

    def read(self, name: str, size: int, place: int) -> None:
        self._sync(name, self._xrt.xclBOSyncDirection.XCL_BO_SYNC_BO_FROM_DEVICE, size)
        with self._timing("copies"):
            self._shared[place : place + size] = self._mapped(name)[:size]

    def run(self, stream: str, *buffers: str) -> None:
        kernel, size = self._streams[stream]
        with self._timing(kernel):
            run = self._kernels[kernel](OPCODE, self._buffers[stream], size, *(self._buffers[name] for name in buffers))
            state = run.wait(RUN_MILLISECONDS)
        if state != self._xrt.ert_cmd_state.ERT_CMD_STATE_COMPLETED:
            raise RuntimeError(f"{kernel} did not complete: {state}")

    def take_seconds(self) -> dict[str, float]:
        seconds, self._seconds = self._seconds, Counter()
        return {stage: nanoseconds / 1e9 for stage, nanoseconds in seconds.items()}

    def _upload(self, name: str, data: memoryview) -> None:
        with self._timing("copies"):
            self._mapped(name)[: len(data)] = data
        self._sync(name, self._xrt.xclBOSyncDirection.XCL_BO_SYNC_BO_TO_DEVICE, len(data))

    def _mapped(self, name: str) -> memoryview:
        return memoryview(self._buffers[name].map()).cast("B")

    def _sync(self, name: str, direction: object, size: int) -> None:
        with self._timing("syncs"):
            self._buffers[name].sync(direction, size, 0)

    @contextmanager
    def _timing(self, stage: str) -> Iterator[None]:
        began = time.perf_counter_ns()
        yield
        self._seconds[stage] += time.perf_counter_ns() - began


def main() -> None:
    # XRT prints its warnings to standard output.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    shared = memoryview(mmap.mmap(int(sys.argv[1]), 0))
    driver = None
    for line in sys.stdin:
        try:
            driver = driver or Driver(shared)
            reply = {"results": [getattr(driver, call)(*arguments) for call, *arguments in json.loads(line)]}
        except Exception as error:
            reply = {"error": [str(error) or type(error).__name__]}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
