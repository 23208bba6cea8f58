"""X11, sway and KWin sessions that run `quoth desktop`.

Each has an Xvfb screen. The compositors show themselves on it and take their keyboard from it, so xdotool's keys reach
them as a real keyboard's would.
"""

import getpass
import os
import re
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from Xlib import X
from Xlib.display import Display

from bench.daemon import QUOTH, Daemon
from bench.desktop import Desktop, wait_for
from bench.drivers import Bus

SIZE = "800x400"
HOTKEY = "Super_L", "x"


def _stop(process: subprocess.Popen[bytes]) -> None:
    """Gently, so that it removes its sockets."""
    process.terminate()
    process.wait()


class Session(Desktop):
    """A bus, a microphone, the daemon, a screen and a notification server."""

    client: subprocess.Popen[bytes]

    def start(self, model: str = "base", **settings: str) -> None:
        self.environment |= {"NO_AT_BRIDGE": "1", "GSETTINGS_BACKEND": "memory", "QUOTH_LANGUAGE": "en", **settings}
        self.start_bus()
        self.start_sound()
        self._flags = "--model", model, "--threads", "1"
        self.daemon = Daemon(self, *self._flags, wait=False)
        screen = "-screen", "0", f"{SIZE}x24"
        xvfb = self.spawn("Xvfb", "-displayfd", "1", "-noreset", *screen, stdout=subprocess.PIPE)
        self.callback(_stop, xvfb)
        self.environment["DISPLAY"] = ":" + xvfb.stdout.readline().decode().strip()  # type: ignore[union-attr]
        self._xvfb = dict(self.environment)
        self.start_desktop()
        self._notices = self.logged("dbus-monitor", "member=Notify")[1]
        self.spawn("dunst")
        wait_for(lambda: self.owned("org.freedesktop.Notifications"))
        self.start_client()
        self.watch_daemon()

    def start_desktop(self) -> None:
        raise NotImplementedError

    def start_client(self) -> None:
        self.client, self.client_log = self.logged(QUOTH, "desktop")
        wait_for(self.client_log.read_text, 120)  # it says how to dictate once it is ready

    def restart_daemon(self) -> None:
        self.daemon = Daemon(self, *self._flags)
        self.watch_daemon()

    def watch_daemon(self) -> None:
        wait_for(lambda: self.daemon.get("/health")[1]["status"] == "ready", 1800)
        self.watcher = self.enter_context(Bus(self.daemon))
        self.watcher.call("Watch")

    def logged(self, *command: str, **options: Any) -> tuple[subprocess.Popen[bytes], Path]:
        with tempfile.NamedTemporaryFile(dir=self.home, prefix=Path(command[0]).name, delete=False) as log:
            return self.spawn(*command, stdout=log, stderr=log, **options), Path(log.name)

    def owned(self, name: str) -> bool:
        broker = "--dest=org.freedesktop.DBus", "/", "org.freedesktop.DBus.NameHasOwner"
        return "true" in self.run("dbus-send", "--print-reply", *broker, f"string:{name}").stdout

    def quoth(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        return self.run(QUOTH, *arguments)

    def keys(self, action: str, *keys: str) -> None:
        """`action` is keydown, keyup or key."""
        self.run("xdotool", *(word for key in keys for word in (action, key)), env=self._xvfb, check=True)

    @contextmanager
    def holding(self, *keys: str) -> Iterator[None]:
        """Lets go in the opposite order."""
        self.keys("keydown", *keys)
        try:
            yield
        finally:
            self.keys("keyup", *reversed(keys))

    def notices(self) -> list[str]:
        """The title and body of every notification so far."""
        calls = [re.findall(r'string "(.*)"', call) for call in self._notices.read_text().split("member=Notify")[1:]]
        return [": ".join(strings[2:4]) for strings in calls]

    def notices_shown(self) -> int:
        return int(self.run("dunstctl", "count", "displayed").stdout)


class X11(Session):
    def start_desktop(self) -> None:
        ready = self.home / "openbox-is-ready"
        self.spawn("openbox", "--startup", f"touch {ready}")
        wait_for(ready.exists)

    def set_layout(self, layout: str) -> None:
        self.run("setxkbmap", layout, check=True)


class Sway(Session):
    """sway does not run as root, so root runs it as nobody. Its bindings print their command, for us to run."""

    CONFIG = f"""
        output * mode --custom {SIZE}
        xwayland force
        exec "xhost +si:localuser:{getpass.getuser()} >/dev/null; echo $DISPLAY"
        default_border none
        bindsym --no-repeat Mod4+x exec echo start
        bindsym --release Mod4+x exec echo stop
    """

    def start_desktop(self) -> None:
        folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="quoth-sway-")))
        (folder / "config").write_text(self.CONFIG)
        user: dict[str, Any] = {}
        if os.geteuid() == 0:
            shutil.chown(folder, "nobody")
            user = {"user": "nobody", "group": 65534, "extra_groups": []}
        own = {"HOME": str(folder), "XDG_RUNTIME_DIR": str(folder), "WLR_BACKENDS": "x11", "WLR_RENDERER": "pixman"}
        environment = {"PATH": os.environ["PATH"], "DISPLAY": self._xvfb["DISPLAY"], **own}
        sway = self.spawn("sway", "-c", "config", env=environment, cwd=folder, stdout=subprocess.PIPE, **user)
        assert sway.stdout
        self.environment |= {
            "DISPLAY": sway.stdout.readline().decode().strip(),
            "WAYLAND_DISPLAY": str(folder / "wayland-1"),
            "SWAYSOCK": str(next(folder.glob("sway-ipc.*"))),
        }
        bindings = threading.Thread(target=self._run_bindings, args=(sway.stdout,), daemon=True)
        bindings.start()
        self.callback(bindings.join, 1)
        self.callback(_stop, sway)

    def set_layout(self, layout: str) -> None:
        self.run("swaymsg", f"input type:keyboard xkb_layout {layout}", check=True)

    def _run_bindings(self, commands: Any) -> None:
        for command in commands:
            self.spawn(QUOTH, command.decode().strip())


class KWin(Session):
    LAYOUTS = "us", "de"
    KWINRC = ""

    def start_desktop(self) -> None:
        self.environment |= {"XDG_CURRENT_DESKTOP": "KDE", "XDG_SESSION_TYPE": "wayland", "KDE_SESSION_VERSION": "5"}
        self.environment |= {"XDG_CACHE_HOME": str(self.home / ".cache"), "QT_QUICK_BACKEND": "software"}
        (self.home / ".config/kxkbrc").write_text(f"[Layout]\nLayoutList={','.join(self.LAYOUTS)}\nUse=true\n")
        (self.home / ".config/kwinrc").write_text(self.KWINRC)
        # KWin repeats keys itself, and would take the X server's repeats for real releases.
        with closing(Display(self._xvfb["DISPLAY"])) as display:
            display.change_keyboard_control(auto_repeat_mode=X.AutoRepeatModeOff)
            display.sync()
        width, height = SIZE.split("x")
        flags = "--x11-display", self._xvfb["DISPLAY"], "--width", width, "--height", height, "--socket", "kwin"
        # The packaged file asks for an optional capability that containers lack. A copy asks for none.
        kwin = str(shutil.copy(str(shutil.which("kwin_wayland")), self.home))
        xwayland = self.home / "xwayland"
        report = f"sh -c 'echo $DISPLAY >{xwayland}'"
        environment = self.environment | {"KWIN_COMPOSE": "Q"}
        self.callback(_stop, self.spawn(kwin, *flags, "--xwayland", report, env=environment))
        wait_for(lambda: self.owned("org.kde.KWin") and xwayland.exists() and xwayland.read_text(), 120)
        self.environment |= {"WAYLAND_DISPLAY": "kwin", "DISPLAY": xwayland.read_text().strip()}
        self.environment["QT_QPA_PLATFORM"] = "wayland"
        shared = "XDG_", "KDE_", "QT_", "WAYLAND_", "DISPLAY"
        names = (f"{name}={self.environment[name]}" for name in self.environment if name.startswith(shared))
        self.run("dbus-update-activation-environment", *names, check=True)

    def start_client(self) -> None:
        told = len(self.notices())
        super().start_client()
        wait_for(lambda: any("Remote control" in notice for notice in self.notices()[told:]), 120)

    def set_layout(self, layout: str) -> None:
        layouts = "--dest=org.kde.keyboard", "/Layouts", "org.kde.KeyboardLayouts.setLayout"
        self.run("dbus-send", "--print-reply", *layouts, f"uint32:{self.LAYOUTS.index(layout)}", check=True)
