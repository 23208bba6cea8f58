"""A private desktop session with no screen or sound card: home, session bus and a PipeWire microphone."""

import os
import subprocess
import tempfile
import time
import wave
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from huggingface_hub.constants import HF_HOME

from quoth.paths import cache_dir
from quoth.recognition import SAMPLE_RATE, Floats

T = TypeVar("T")


def wait_for(condition: Callable[[], T], seconds: float = 30) -> T:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{condition} stayed false for {seconds} s")
        time.sleep(0.02)
    return result


def pcm(audio: Floats) -> bytes:
    return (np.clip(audio, -1, 32767 / 32768) * 32768).astype("<i2").tobytes()


def save_wav(path: Path, audio: Floats) -> str:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes(pcm(audio))
    return str(path)


class Desktop(ExitStack):
    """Only the model caches are shared with the user who runs it."""

    def __init__(self) -> None:
        super().__init__()
        self.home = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="quoth-", ignore_cleanup_errors=True)))
        self.runtime = self.home / "run"
        self.runtime.mkdir(0o700)
        foreign = ("QUOTH_", "XDG_", "DBUS_", "PULSE_", "PIPEWIRE_", "DISPLAY", "WAYLAND_")
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith(foreign)} | {
            "HOME": str(self.home),
            "XDG_RUNTIME_DIR": str(self.runtime),
            "XDG_CACHE_HOME": str(cache_dir().parent),
            "HF_HOME": HF_HOME,
            "LANG": "C.UTF-8",
            "DBUS_SESSION_BUS_ADDRESS": f"unix:path={self.runtime}/bus",
            "DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={self.runtime}/no-system-bus",
        }
        self._source = ""

    def spawn(self, *command: str, **options: Any) -> subprocess.Popen[bytes]:
        options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "env": self.environment, **options}
        process: subprocess.Popen[bytes] = self.enter_context(subprocess.Popen(command, **options))
        self.callback(process.kill)
        return process

    def run(self, *command: str, **options: Any) -> subprocess.CompletedProcess[str]:
        options.setdefault("env", self.environment)
        return subprocess.run(command, capture_output=True, text=True, **options)

    def start_bus(self) -> None:
        self.spawn("dbus-daemon", "--session", "--address", self.environment["DBUS_SESSION_BUS_ADDRESS"])
        wait_for((self.runtime / "bus").exists)

    def start_sound(self) -> None:
        # A real sound card is left to the user's own session.
        rules = self.home / ".config/wireplumber"
        (rules / "wireplumber.conf.d").mkdir(parents=True, exist_ok=True)
        (rules / "wireplumber.conf.d/no-cards.conf").write_text(
            "wireplumber.profiles = { main = { hardware.audio = disabled, hardware.bluetooth = disabled } }"
        )
        self.spawn("pipewire")
        wait_for(lambda: self.run("pw-cli", "info", "0").returncode == 0)
        self.spawn("wireplumber")
        self.spawn("pipewire-pulse")
        wait_for((self.runtime / "pulse/native").exists)
        wait_for(lambda: self.run("pactl", "info").returncode == 0)
        self.run("pactl", "load-module", "module-null-sink", "sink_name=feed", "rate=48000", "channels=2", check=True)
        self.plug_in()

    def plug_in(self) -> None:
        module = ("module-remap-source", "master=feed.monitor", "source_name=microphone")
        self._source = self.run("pactl", "load-module", *module, check=True).stdout.strip()

        def is_default() -> bool:
            self.run("pactl", "set-default-source", "microphone")
            return self.run("pactl", "get-default-source").stdout.strip() == "microphone"

        wait_for(is_default)

    def unplug(self) -> None:
        self.run("pactl", "unload-module", self._source, check=True)

    def microphone_in_use(self) -> bool:
        return "Quoth" in self.run("pactl", "list", "source-outputs").stdout

    def speak(self, audio: Floats) -> subprocess.Popen[bytes]:
        """Start playing into the microphone."""
        with tempfile.TemporaryFile() as file:
            file.write(pcm(audio))
            file.seek(0)
            form = ("--raw", "--format=s16le", "--channels=1", f"--rate={SAMPLE_RATE}", "--latency-msec=20")
            return self.spawn("pacat", "--device=feed", *form, stdin=file)
