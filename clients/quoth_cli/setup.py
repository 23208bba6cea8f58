"""`quoth setup`: makes Quoth part of this user's desktop, or takes it out again."""

import getpass
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import anyio
import platformdirs
from dbus_fast import DBusError

from quoth.access import find_address
from quoth.daemon import FINISH_SECONDS
from quoth.errors import QuothError
from quoth.paths import cache_dir, data_dir
from quoth.session import desktop_names, is_gnome, is_graphical
from quoth.settings import load_settings
from quoth_client.connection import get
from quoth_desktop import control
from quoth_desktop.bus import Remote, session_bus
from quoth_gnome import package as gnome

PACKAGING = Path(__file__).with_name("packaging")
UNIT, ENTRY = "quoth.service", "org.quoth.Desktop.desktop"
# These compositors run no autostart entries, and bind keys themselves.
_BINDINGS = {
    "sway": ("exec {} desktop", "bindsym --no-repeat Mod4+x exec {} start", "bindsym --release Mod4+x exec {} stop"),
    "Hyprland": ("exec-once = {} desktop", "bind = SUPER, X, exec, {} start", "bindr = SUPER, X, exec, {} stop"),
}


def user_files() -> dict[Path, str]:
    """Where each file of packaging/ goes."""
    config, data = platformdirs.user_config_path(), platformdirs.user_data_path()
    return {
        config / "systemd/user" / UNIT: UNIT,
        data / "dbus-1/services/org.quoth.Dictation1.service": "org.quoth.Dictation1.service",
        data / "applications" / ENTRY: ENTRY,
        config / "autostart" / ENTRY: ENTRY,
        data / "bash-completion/completions/quoth": "completions/bash",
        data / "zsh/site-functions/_quoth": "completions/zsh",
        config / "fish/completions/quoth.fish": "completions/fish",
    }


def npu_files() -> dict[Path, str]:
    user = os.getuid()
    return {
        Path("/etc/udev/rules.d/70-quoth-npu.rules"): "npu/quoth.rules",
        Path(f"/etc/security/limits.d/quoth-{user}.conf"): "npu/limits.conf",
        Path(f"/etc/systemd/system/user@{user}.service.d/quoth.conf"): "npu/user-manager.conf",
    }


def install() -> None:
    hotkey, program = load_settings().hotkey, str(Path(sys.argv[0]).absolute())
    if odd := re.search(r"[\"'`$%\\\n]", program):
        raise QuothError("setup", f"Quoth's path has a {odd[0]!r}, which service files misread; install it elsewhere.")
    for target, name in user_files().items():
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text((PACKAGING / name).read_text().replace("@QUOTH@", program))
    has_bus = anyio.run(_reload_bus)
    _stop_daemon()  # which may be an older version, or not the service
    if _systemctl("daemon-reload"):
        if not (_systemctl("enable", UNIT) and _systemctl("restart", UNIT)):
            print(f"The service did not start; `journalctl --user -u {UNIT}` says why.", file=sys.stderr)
    elif not has_bus:
        print("There is no desktop session here. The daemon starts with the hotkey, or by `quoth serve`.")

    if gnome.is_supported():
        gnome.install()
        if is_gnome() or not desktop_names():
            print(f"Log out and in, so that GNOME loads the extension. Then hold {gnome.shortcut()} and speak.")
            return
    if is_gnome():
        raise QuothError("no_gnome", "The extension does not support this GNOME Shell; dictate with `quoth open`.")
    if is_graphical():
        control.quit_running()
        quiet = subprocess.DEVNULL
        subprocess.Popen([program, "desktop"], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
    print(_how_to_dictate(hotkey, program))


def _how_to_dictate(hotkey: str, program: str) -> str:
    if compositor := next((name for name in desktop_names() if name in _BINDINGS), "SWAYSOCK" in os.environ and "sway"):
        lines = "".join(f"    {line.format(shlex.quote(program))}\n" for line in _BINDINGS[compositor])
        return f"Add these lines to your {compositor} config, and reload it:\n\n{lines}\nThen hold Super+X and speak."
    if hotkey.lower() == "none":
        return "Bind a key to `quoth toggle`, press it and speak."
    later = "" if is_graphical() else " That works after a new login, on GNOME as on other desktops."
    return f"Hold {hotkey} and speak.{later}"


def remove() -> None:
    _systemctl("disable", "--now", UNIT)
    _stop_daemon()
    control.quit_running()
    for target in user_files():
        target.unlink(missing_ok=True)
    _systemctl("daemon-reload")
    anyio.run(_reload_bus)
    gnome.remove()
    print("Quoth is out of the desktop. Your settings and token are kept.")
    kept = [path for path in (data_dir(), cache_dir(), Path.home() / ".local/bin/quoth") if path.exists()]
    if kept:
        print(f"To delete the program and its models too: rm -r {shlex.join(map(str, kept))}")


def set_up_npu(removing: bool) -> None:
    """These are the system's files, so each is named before sudo writes it."""
    for target, name in npu_files().items():
        print(f"{'Removing' if removing else 'Writing'} {target}", flush=True)
        content = (PACKAGING / name).read_text().replace("@USER@", getpass.getuser())
        command = ["rm", "-f", str(target)] if removing else ["install", "-Dm644", "/dev/stdin", str(target)]
        if subprocess.run(["sudo", *command] if os.getuid() else command, input=content, text=True).returncode:
            raise QuothError("setup", f"Could not change {target}; this needs the right to use sudo.")
    print("Reboot for this to take effect.")


def _stop_daemon() -> None:
    """It first delivers what is being dictated."""
    with suppress(QuothError, ProcessLookupError):
        os.kill(get("/v1/status")["pid"], signal.SIGTERM)
        deadline = time.monotonic() + 2 * FINISH_SECONDS
        while find_address() and time.monotonic() < deadline:
            time.sleep(0.05)


def _systemctl(*arguments: str) -> bool:
    """False also where there is no systemd, and the bus starts the daemon by itself."""
    command = ["systemctl", "--user", *arguments]
    return bool(shutil.which("systemctl")) and subprocess.run(command, capture_output=True).returncode == 0


async def _reload_bus() -> bool:
    with suppress(Exception):
        async with session_bus() as bus:
            with suppress(DBusError):  # there is a bus all the same
                await Remote.named(bus, "org.freedesktop.DBus").call("ReloadConfig")
        return True
    return False
