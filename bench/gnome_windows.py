"""Real applications under the GNOME rig, whose text can be read back."""

import json
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from bench.desktop import wait_for
from bench.gnome_shell import Gnome

_FOCUSED = "global.display.focus_window?.get_id() ?? 0"


class Window:
    """Has the focus once constructed. What the command writes to $OUTPUT is its text."""

    def __init__(self, gnome: Gnome, *command: str, x11: bool = False, input_method: bool = True) -> None:
        self._gnome = gnome
        self._output = Path(tempfile.mkdtemp(dir=gnome.home)) / "output"
        self._output.touch()
        environment = (gnome.x11 if x11 else gnome.environment) | {"OUTPUT": str(self._output)}
        others = gnome.js("global.display.list_all_windows().map(window => window.get_id())")
        self._process = gnome.spawn("inside", *command, env=environment)
        self._id = wait_for(lambda: (focused := gnome.js(_FOCUSED)) not in others and focused, 60)
        wait_for(lambda: gnome.js("!!Main.inputMethod.currentFocus") == (input_method and not x11))

    @property
    def text(self) -> str:
        return self._output.read_bytes().decode(errors="replace")

    @property
    def has_focus(self) -> bool:
        return bool(self._gnome.js(_FOCUSED) == self._id)

    def close(self) -> None:
        with suppress(psutil.NoSuchProcess):
            for process in psutil.Process(self._process.pid).children(recursive=True):
                process.kill()
        window = f"global.display.list_all_windows().find(window => window.get_id() === {self._id})"
        self._gnome.js(f"{window}?.delete(global.get_current_time())")
        wait_for(lambda: self._gnome.js(f"!{window}"))


class Terminal(Window):
    """Its text is every byte that a program in it would get."""

    def __init__(self, gnome: Gnome, program: str) -> None:
        start = {"gnome-terminal": ("--wait", "--"), "xterm": ("-u8", "-e")}[program]
        record = 'stty raw; touch "$OUTPUT.raw"; exec cat > "$OUTPUT"'
        super().__init__(gnome, program, *start, "sh", "-c", record, x11=program == "xterm")
        wait_for(self._output.with_suffix(".raw").exists)


class Field(Window):
    """A GTK window with a text view, a password entry or only a button. `app` names its desktop entry, if any."""

    def __init__(
        self,
        gnome: Gnome,
        gtk: int = 4,
        kind: str = "text",
        text: str = "",
        cursor: int = -1,
        x11: bool = False,
        app: str = "notes",
    ) -> None:
        script = shutil.copy(Path(__file__).with_name("gnome_field.js"), gnome.home)
        command = ("sh", "-c", 'exec gjs "$@" > "$OUTPUT"', "sh", str(script), app, f"{gtk}.0", kind, text, str(cursor))
        super().__init__(gnome, *command, x11=x11, input_method=kind != "button")
        wait_for(lambda: self.states and self.states[-1]["focused"])

    @property
    def states(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in super().text.split("\n")[:-1]]

    @property
    def text(self) -> str:
        return str(self.states[-1]["text"])

    @property
    def preedit(self) -> str:
        return str(self.states[-1]["preedit"])


WINDOWS: dict[str, Callable[..., Window]] = {
    "gtk4": partial(Field, gtk=4),
    "gtk3": partial(Field, gtk=3),
    "terminal": partial(Terminal, program="gnome-terminal"),
    "xwayland": partial(Field, gtk=3, x11=True),
    "xwayland-gtk4": partial(Field, gtk=4, x11=True),
    "xterm": partial(Terminal, program="xterm"),
}
