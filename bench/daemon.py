"""A real `quoth serve` in a private desktop."""

import json
import os
import sys
import tempfile
import time
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import psutil

from bench.desktop import Desktop, wait_for

QUOTH = str(Path(sys.executable).with_name("quoth"))


class Daemon:
    def __init__(self, desktop: Desktop, *flags: str, wait: bool = True, under: tuple[str, ...] = ()) -> None:
        self.desktop = desktop
        self.token = desktop.run(QUOTH, "token", check=True).stdout.strip()
        address = desktop.runtime / "quoth/address"
        address.unlink(missing_ok=True)
        descriptor, self._log = tempfile.mkstemp(dir=desktop.home, suffix=".log")
        began = time.monotonic()
        self.process = desktop.spawn(
            *under, QUOTH, "serve", "--port", "0", *flags, stdout=descriptor, stderr=descriptor
        )
        os.close(descriptor)
        self.address = wait_for(lambda: self._alive() and address.exists() and address.read_text().strip()) or ""
        self.host = str(self.address).removeprefix("http://")
        if wait:
            wait_for(lambda: self._alive() and self.get("/health")[1]["status"] == "ready", 1800)
        self.seconds_to_ready = time.monotonic() - began

    @property
    def log(self) -> str:
        return Path(self._log).read_text()

    def get(self, path: str, **headers: str) -> tuple[int, Any]:
        connection = HTTPConnection(self.host, timeout=30)
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response.status, json.load(response)

    def processes(self) -> list[psutil.Process]:
        """The daemon, then its children."""
        main = psutil.Process(self.process.pid)
        return [main, *main.children(recursive=True)]

    def child(self, name: str = "quoth.worker.child") -> psutil.Process:
        """The process with `name` in its command."""
        return wait_for(lambda: [each for each in self.processes() if name in " ".join(each.cmdline())])[0]

    def stop(self) -> int:
        self.process.terminate()
        return self.process.wait(30)

    def _alive(self) -> bool:
        if self.process.poll() is not None:
            raise RuntimeError(f"The daemon exited: {self.log}")
        return True
