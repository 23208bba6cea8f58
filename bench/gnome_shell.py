"""GNOME Shell 48 with no screen, from the Debian 13 root that tests/gnome/setup.sh builds. It needs root."""

import json
import os
import shlex
import sys
from pathlib import Path
from typing import Any

import platformdirs
import psutil
from anyio.from_thread import start_blocking_portal
from dbus_fast import DBusError, Message, MessageType, Variant
from dbus_fast.aio import MessageBus

from bench.desktop import Desktop, wait_for
from quoth_gnome.package import SCHEMA, UUID

ROOT = platformdirs.user_cache_path("quoth-rigs") / "gnome-48"
# Linux key codes, which name a place on the keyboard whatever the layout.
ESCAPE, Y, ENTER, CONTROL, SHIFT, X, F9, SUPER = 1, 21, 28, 29, 42, 45, 67, 125
SHORTCUT = SUPER, X

_MOUNTS = """
mount --bind "$0" "$0"; cd "$0"
mount -t proc proc proc; mount --rbind /dev dev; mount --rbind /sys sys
for folder in run tmp dev/shm; do mount -t tmpfs tmpfs $folder; done
mkdir -p -m 1777 tmp/.X11-unix; mkdir -p run/systemd/seats ".$HOME"; mount --bind "$HOME" ".$HOME"
exec chroot . sh -c 'touch "$HOME/mounted"; sleep infinity & wait'
"""
_BUS = """<busconfig><type>session</type><listen>{}</listen><servicedir>{}</servicedir>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
</busconfig>"""
_SERVICES = ("ca.desrt.dconf", "org.gnome.Terminal", "org.gnome.Shell.Extensions")
_INSTRUMENTS = """
const seat = global.stage.context.get_backend().get_default_seat();
globalThis.rig = {keyboard: seat.create_virtual_device(imports.gi.Clutter.InputDeviceType.KEYBOARD_DEVICE), told: []};
Main.messageTray.getSources().forEach(source => source.destroy());
Main.messageTray.connect('source-added', (_tray, source) =>
    source.connect('notification-added', (_source, {title, body}) => /^Quoth/.test(title) && rig.told.push(body)));
"""


class MissingRigError(RuntimeError):
    pass


class Gnome(Desktop):
    """The bus, PipeWire and the daemon run on the host; the Shell and its windows run in the root."""

    def __init__(self) -> None:
        super().__init__()
        if not (ROOT / ".version").exists() or os.geteuid():
            self.close()
            raise MissingRigError("Run tests/gnome/setup.sh first, and then this, both as root.")
        self.environment |= {
            "PATH": f"{self.home}/bin:{os.defpath}:/usr/sbin",
            "XDG_CURRENT_DESKTOP": "GNOME",
            "XDG_SESSION_TYPE": "wayland",
            "WAYLAND_DISPLAY": "wayland-0",
            "LIBGL_ALWAYS_SOFTWARE": "1",
            "GSK_RENDERER": "cairo",
            "GTK_A11Y": "none",
            "NO_AT_BRIDGE": "1",
        }
        self.services = self.home / ".local/share/dbus-1/services"
        self._log = self.home / "shell.log"
        self._enter_root()
        self.start_bus()
        self.portal = self.enter_context(start_blocking_portal())
        self._bus = self.connect()

    def start_bus(self) -> None:
        """These buses can start none of the host's own services."""
        self.services.mkdir(parents=True)
        for name in _SERVICES:
            text = (ROOT / f"usr/share/dbus-1/services/{name}.service").read_text()
            (self.services / f"{name}.service").write_text(text.replace("Exec=", f"Exec={self.home}/bin/inside "))
        for kind in ("SESSION", "SYSTEM"):
            address, config = self.environment[f"DBUS_{kind}_BUS_ADDRESS"], self.home / f"{kind}.conf"
            config.write_text(_BUS.format(address, self.services))
            self.spawn("dbus-daemon", f"--config-file={config}")
            wait_for(Path(address.removeprefix("unix:path=")).exists)

    def log_in(self) -> None:
        """Install the extension as a user would, and start the Shell."""
        self.run(sys.executable, "-c", "from quoth_gnome.package import install; install()", check=True)
        self.set("org.gnome.desktop.interface", "enable-animations", "false")
        self.set("org.gnome.shell", "welcome-dialog-last-shown-version", "999")
        self._pose_as_display_manager()
        with self._log.open("w") as log:
            flags = ("--headless", "--wayland", "--unsafe-mode", "--virtual-monitor", "1024x640")
            self.spawn("gnome-shell", *flags, stdout=log, stderr=log)
        wait_for(lambda: "GNOME Shell started" in self.log, 120)
        wait_for(lambda: self.js("!!Main.panel.statusArea.quoth"))
        self.js("Main.overview.hide()")
        self.js(_INSTRUMENTS)
        self.tap(SHIFT)  # the first key creates the keyboard

    @property
    def log(self) -> str:
        return self._log.read_text()

    @property
    def x11(self) -> dict[str, str]:
        """The environment that a GNOME session gives an Xwayland window."""
        shared = {name: self.js(f"GLib.getenv('{name}')") for name in ("DISPLAY", "XAUTHORITY")}
        return self.environment | shared | {"GDK_BACKEND": "x11", "GTK_IM_MODULE": "ibus"}

    def connect(self, kind: str = "SESSION") -> MessageBus:
        async def connect() -> MessageBus:
            return await MessageBus(self.environment[f"DBUS_{kind}_BUS_ADDRESS"]).connect()

        bus = self.portal.call(connect)
        self.callback(self.portal.call, bus.disconnect)
        return bus

    def call(self, name: str, path: str, interface: str, member: str, signature: str = "", *body: Any) -> Any:
        """Returns the reply's last value."""
        reply = self.portal.call(
            self._bus.call, Message(name, path, interface, member, signature=signature, body=[*body])
        )
        if reply.message_type is MessageType.ERROR or reply.body[:-1] == [False]:
            raise DBusError(reply.error_name or f"{name}.Failed", reply.body[-1])
        return reply.body[-1] if reply.body else None

    def js(self, code: str) -> Any:
        """Evaluate in the Shell."""
        return json.loads(
            self.call("org.gnome.Shell", "/org/gnome/Shell", "org.gnome.Shell", "Eval", "s", code) or "null"
        )

    def set(self, schema: str, key: str, value: str) -> None:
        folder = self.home / ".local/share/gnome-shell/extensions" / UUID / "schemas"
        where = ("--schemadir", str(folder)) if schema == SCHEMA else ()
        self.run("gsettings", *where, "set", schema, key, value, check=True)

    def press(self, *keys: int) -> None:
        self._send_keys([[key, 1] for key in keys])

    def release(self, *keys: int) -> None:
        self._send_keys([[key, 0] for key in keys])

    def tap(self, *keys: int) -> None:
        """In one go, so that it is a tap however busy the machine is."""
        self._send_keys([[key, 1] for key in keys] + [[key, 0] for key in reversed(keys)])

    def notifications(self) -> list[str]:
        """What Quoth has told the user since the last time."""
        return list(self.js("rig.told.splice(0)"))

    def screenshot(self) -> bytes:
        name, file = "org.gnome.Shell.Screenshot", self.home / "screenshot.png"
        self.call(name, "/org/gnome/Shell/Screenshot", name, "Screenshot", "bbs", False, False, str(file))
        return file.read_bytes()

    def _pose_as_display_manager(self) -> None:
        """The Shell has a lock screen only if GDM tells it its version, and /run/systemd/seats exists."""

        def answer(call: Message) -> Message | None:
            return Message.new_method_return(call, "v", [Variant("s", "48.0")]) if call.member == "Get" else None

        bus = self.connect("SYSTEM")
        bus.add_message_handler(answer)
        self.portal.call(bus.request_name, "org.gnome.DisplayManager")

    def _send_keys(self, events: list[list[int]]) -> None:
        self.js(f"{events}.forEach(event => rig.keyboard.notify_key(GLib.get_monotonic_time(), ...event))")

    def _enter_root(self) -> None:
        """Makes `inside COMMAND` run there. All such processes end with the namespace."""
        # Seeing no systemd unit in /sys and its own cgroup, the Shell starts Xwayland without systemd.
        namespaces = ("--mount", "--net", "--pid", "--cgroup")
        holder = self.spawn("unshare", *namespaces, "--fork", "--kill-child", "sh", "-ec", _MOUNTS, str(ROOT))
        wait_for((self.home / "mounted").exists)
        first = psutil.Process(holder.pid).children()[0].pid
        enter = shlex.join(["nsenter", f"--target={first}", *namespaces, "--root", "--wd"])
        (self.home / "bin").mkdir()
        for tool in ("", "gnome-shell", "gnome-extensions", "gsettings", "glib-compile-schemas"):
            script = self.home / "bin" / (tool or "inside")
            script.write_text(f'#!/bin/sh\nexec {enter} env -u XDG_CACHE_HOME PATH=/usr/bin {tool} "$@"\n')
            script.chmod(0o755)
