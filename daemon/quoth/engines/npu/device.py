"""Our end of the driver process: named buffers on the NPU, and calls of its kernels."""

import json
import mmap
import os
import select
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from quoth.engines.npu.formats import Halves
from quoth.engines.npu.kernels import FILES, MATMUL
from quoth.errors import QuothError

PYTHONS = ("/usr/bin/python3", sys.executable)
# For a driver that is stuck where its own time-out cannot reach.
REPLY_SECONDS = 15.0
# Elements each way; the largest model's widest result fits. Only what is used takes memory.
SHARED_ELEMENTS = 1536 * 5120
XDNA2_NAMES = ("npu4", "npu5", "npu6", "strix", "krackan", "gorgon")

NO_PYXRT = (
    "pyxrt is missing; install XRT's Python binding (python3-xrt 2.21 or later, from trixie-backports on Debian)."
)
_ADVICE = {
    "No such device": "pyxrt finds no device in /dev/accel; load the amdxdna driver",
    "err=-11": "the memlock limit is too low for the NPU's buffers; run `quoth setup --npu`",
    "CREATE_HWCTX": "the NPU has no free context; close other programs that use it",
}


class Device:
    """Calls are queued, and sent together when a result is needed."""

    def __init__(self) -> None:
        self._queued: list[tuple[Any, ...]] = []
        self._streams: dict[bytes, str] = {}
        # It has no name. Some builds of Python lack memfd_create.
        with tempfile.TemporaryFile(dir="/dev/shm") as memory:
            memory.truncate(4 * SHARED_ELEMENTS)
            self._outgoing, self._incoming = np.frombuffer(mmap.mmap(memory.fileno(), 0), np.uint16).reshape(2, -1)
            if not any(self._start(python, memory.fileno()) for python in PYTHONS):
                also = "" if Path("/dev/accel").exists() else "/dev/accel is missing, and "
                raise QuothError("no_pyxrt", also + NO_PYXRT)
        self.name: str = self._call("open")
        if not any(part in self.name.lower() for part in XDNA2_NAMES):
            self.close()
            raise QuothError("no_npu", f"The NPU '{self.name}' is not XDNA2 (Ryzen AI 300 or later); use the CPU.")

    def load(self, folder: Path) -> None:
        self._queued += [("load", str(folder / name)) for name in FILES]

    def allocate(self, name: str, elements: int, argument: int, kernel: str = MATMUL) -> None:
        """`argument` is the buffer's place among the three that `kernel` takes."""
        self._queued.append(("allocate", name, 2 * elements, kernel, argument))

    def stage(self, name: str, rows: int, width: int) -> Halves:
        """An array to fill before the next `read` or `flush`, which puts it in the buffer. One at a time."""
        self._queued.append(("write", name, 2 * rows * width))
        staged: Halves = self._outgoing[: rows * width].reshape(rows, width)
        return staged

    def upload(self, name: str, data: Halves) -> None:
        self.stage(name, 1, data.size)[:] = data.ravel()
        self.flush()

    def run(self, kernel: str, stream: bytes, *buffers: str) -> None:
        if not (name := self._streams.get(stream)):
            name = self._streams[stream] = f"stream {len(self._streams)}"
            self._queued.append(("add_stream", name, kernel, stream.hex()))
        self._queued.append(("run", name, *buffers))

    def read(self, name: str, rows: int, width: int) -> Halves:
        """The start of a buffer. The array is overwritten by the next `read`."""
        self._call("read", name, 2 * rows * width, 2 * SHARED_ELEMENTS)
        result: Halves = self._incoming[: rows * width].reshape(rows, width)
        return result

    def take_seconds(self) -> dict[str, float]:
        """The driver's time in each kernel, in copies and in syncs, since this was last asked."""
        return dict(self._call("take_seconds"))

    def flush(self) -> list[Any]:
        reply = self._exchange()
        if "results" not in reply:
            self.close()
            (cause,) = reply["error"]
            cause = next((advice for sign, advice in _ADVICE.items() if sign in cause), cause.rstrip("."))
            raise QuothError("npu_failed", f"The NPU cannot be used: {cause}.")
        return list(reply["results"])

    def close(self) -> None:
        self._process.kill()
        # Not waited for without end: a process can be stuck in the kernel's driver.
        with suppress(subprocess.TimeoutExpired, OSError, ValueError):
            self._process.communicate(timeout=2)

    def _call(self, *call: Any) -> Any:
        self._queued.append(call)
        return self.flush()[-1]

    def _start(self, python: str, memory: int) -> bool:
        """Whether this Python has pyxrt."""
        if not os.access(python, os.X_OK):
            return False
        self._process = subprocess.Popen(
            [python, str(Path(__file__).with_name("driver.py")), str(memory)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            pass_fds=[memory],
            env=os.environ | {"PYTHONSAFEPATH": "1"},
        )
        if not (found := "results" in self._exchange()):
            self.close()
        return found

    def _exchange(self) -> dict[str, Any]:
        calls, self._queued = self._queued, []
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        with suppress(OSError, ValueError):
            requests.write(json.dumps(calls).encode() + b"\n")
            requests.flush()
            if not select.select([replies], [], [], REPLY_SECONDS)[0]:
                return {"error": [f"it hung for {REPLY_SECONDS:.0f} s"]}
            return dict(json.loads(replies.readline()))
        return {"error": ["pyxrt crashed"]}
