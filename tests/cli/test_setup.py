import subprocess
from functools import partial
from pathlib import Path

import pytest

from bench.daemon import QUOTH
from bench.desktop import wait_for
from quoth_cli import setup


def files(desktop):
    return {path: path.read_bytes() for path in desktop.home.rglob("*") if path.is_file()}


def test_it_can_be_run_twice_and_undone(desktop):
    (desktop.home / "my programs").mkdir()
    (quoth := desktop.home / "my programs/quoth").symlink_to(QUOTH)
    # Without GNOME and systemd, whatever this machine has.
    run = partial(desktop.run, str(quoth), check=True, env=desktop.environment | {"PATH": ""})
    before = files(desktop)
    assert "Super+X" in run("setup").stdout.splitlines()[-1]
    once = files(desktop)
    run("setup")
    assert files(desktop) == once and len(once) == len(before) + len(setup.user_files())
    assert not any(b"@QUOTH@" in content for content in once.values())
    unit = desktop.home / ".config/systemd/user/quoth.service"
    verified = desktop.run("systemd-analyze", "--user", "--recursive-errors=no", "verify", str(unit))
    assert (verified.returncode, "quoth.service" in verified.stderr) == (0, False)
    assert desktop.run("desktop-file-validate", *map(str, desktop.home.rglob("*.desktop"))).returncode == 0
    for _ in range(2):
        run("setup", "--remove")
        assert files(desktop) == before


def test_the_bus_then_starts_the_daemon_and_remove_stops_it(desktop):
    # The bus looks in the home of the password file, not in HOME.
    desktop.environment |= {"QUOTH_MODEL": "base", "QUOTH_PORT": "0", "XDG_DATA_HOME": str(desktop.home / "data")}
    desktop.start_bus()
    desktop.run(QUOTH, "setup", check=True, env=desktop.environment | {"PATH": ""})
    call = "--dest=org.quoth.Dictation1", "/org/quoth/Dictation1", "org.quoth.Dictation1.Last"
    desktop.run("dbus-send", "--session", "--print-reply", *call, check=True)
    wait_for(lambda: "ready" in desktop.run(QUOTH, "status").stdout)
    desktop.run(QUOTH, "setup", "--remove", check=True)
    wait_for(lambda: "not running" in desktop.run(QUOTH, "status").stderr)


def test_the_npu_files_are_written_and_removed(tmp_path, monkeypatch):
    moved = {tmp_path / target.relative_to("/"): name for target, name in setup.npu_files().items()}
    monkeypatch.setattr(setup, "npu_files", lambda: moved)
    monkeypatch.setattr(setup.os, "getuid", lambda: 0)
    setup.set_up_npu(removing=False)
    assert all("@USER@" not in target.read_text() for target in moved)
    setup.set_up_npu(removing=True)
    assert not any(target.exists() for target in moved)


@pytest.mark.parametrize(("typed", "offered"), [("tr", "transcribe"), ("transcribe --format s", "srt")])
def test_bash_completes(typed, offered):
    script = f"source {setup.PACKAGING}/completions/bash; COMP_WORDS=(quoth {typed}); COMP_CWORD={len(typed.split())}"
    command = "bash", "-c", f'{script}; _quoth {Path(QUOTH)}; echo "${{COMPREPLY[@]}}"'
    assert subprocess.check_output(command, text=True) == offered + "\n"


@pytest.mark.slow
def test_on_x11_it_starts_the_desktop_client_once_and_remove_ends_it(desktop):
    desktop.start_bus()
    display = desktop.spawn("Xvfb", "-displayfd", "1", stdout=subprocess.PIPE).stdout.readline().decode().strip()
    run = partial(desktop.run, QUOTH, env=desktop.environment | {"PATH": "", "DISPLAY": f":{display}"})
    for _ in range(2):
        assert run("setup").stdout == "Hold Super+X and speak.\n"
        wait_for(lambda: run("cancel").returncode == 0)
    run("setup", "--remove")
    assert "not running" in run("cancel").stderr
