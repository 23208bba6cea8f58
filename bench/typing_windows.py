"""Real applications whose text can be read back."""

import json
import os
import re
import signal
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from bench.desktop import Desktop, wait_for
from bench.typing_rig import Session

PAGE = """<textarea rows=12 cols=60></textarea><script>
const field = document.querySelector('textarea');
const report = state => console.log(`state:${encodeURIComponent(JSON.stringify(state))}:`);
field.oninput = () => report({text: field.value});
const poll = setInterval(() => {
  field.focus();
  if (document.hasFocus()) { report({focused: true}); clearInterval(poll); }
}, 50);
</script>"""


class Window:
    """Its program prints to a file; it is open, and has the focus, once this is made."""

    def __init__(self, desktop: Desktop, *command: str, **environment: str) -> None:
        descriptor, name = tempfile.mkstemp(dir=desktop.home)
        self._output = Path(name)
        environment = desktop.environment | environment | {"OUTPUT": name}
        streams = {"stderr" if command[0] == "chromium" else "stdout": descriptor}
        self._process = desktop.spawn(*command, env=environment, start_new_session=True, **streams)
        os.close(descriptor)
        desktop.callback(self.close)
        wait_for(self.has_focus, 120)

    @property
    def text(self) -> str:
        return str(self.latest("text") or "")

    def has_focus(self) -> bool:
        return bool(self.latest("focused"))

    def states(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self._output.read_text().split("\n")[:-1]]

    def latest(self, key: str) -> Any:
        return next((state[key] for state in reversed(self.states()) if key in state), None)

    def close(self) -> None:
        if self._process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()


class Gtk(Window):
    def __init__(self, desktop: Desktop, kind: str = "text", text: str = "", **environment: str) -> None:
        script = str(Path(__file__).with_name("typing_field.py"))
        super().__init__(desktop, "/usr/bin/python3", "-I", script, kind, text, **environment)


class Terminal(Window):
    """Gives every byte that a program inside would read. It is known to have the focus once F1 arrives."""

    F1 = "\x1bOP"

    def __init__(self, desktop: Session, program: str) -> None:
        self._session = desktop
        super().__init__(desktop, program, "-e", "sh", "-c", 'stty raw -echo; cat >"$OUTPUT"')

    def has_focus(self) -> bool:
        self._session.keys("key", "F1")
        return self.F1 in self._output.read_text(errors="replace")

    def states(self) -> list[dict[str, Any]]:
        return [{"text": self._output.read_bytes().decode(errors="replace").replace(self.F1, "")}]


class Chromium(Window):
    def __init__(self, desktop: Desktop, *flags: str) -> None:
        platform = "wayland" if "WAYLAND_DISPLAY" in desktop.environment else "x11"
        super().__init__(
            desktop,
            "chromium",
            *("--no-first-run", "--disable-gpu", "--password-store=basic", "--enable-logging=stderr"),
            *("--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"),
            *("--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"),
            *(["--no-sandbox"] if os.geteuid() == 0 else []),
            f"--ozone-platform={platform}",
            f"--user-data-dir={tempfile.mkdtemp(dir=desktop.home)}",
            f"--app=data:text/html,{quote(PAGE)}",
            *flags,
        )

    def states(self) -> list[dict[str, Any]]:
        logged = re.findall(r'"state:(%7B\S*%7D):"', self._output.read_text(errors="replace"))
        return [json.loads(unquote(state)) for state in logged]
