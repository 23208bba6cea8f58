"""The commands, the hotkey's grammar and its gestures, which need no desktop."""

import configparser
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.daemon import QUOTH
from quoth.errors import QuothError
from quoth_desktop.hotkey import Gesture, parse_hotkey
from quoth_desktop.keys import assign_keys
from quoth_desktop.portal import APP_ID
from quoth_desktop.screen import printable
from quoth_desktop.wayland.input_method import MULTILINE_HINT, TERMINAL, Field

RECEIVER = """
import anyio
from quoth_desktop.control import control_socket, receive_commands
with control_socket() as listener:
    print("ready", flush=True)
    anyio.run(receive_commands, listener, lambda command: print(command, flush=True))
"""


@pytest.fixture
def obeyed(desktop):
    receiver = desktop.spawn(sys.executable, "-c", RECEIVER, stdout=subprocess.PIPE)
    lines = (line.decode().strip() for line in receiver.stdout)
    assert next(lines) == "ready"
    return lines


def test_commands_arrive_in_order(desktop, obeyed):
    for command in ("start", "stop", "start", "cancel", "toggle"):
        assert desktop.run(QUOTH, command).returncode == 0
        assert next(obeyed) == command


def test_a_start_that_its_stop_overtook_is_dropped(desktop, obeyed):
    late = desktop.spawn("sh", "-c", f'read go; exec "{QUOTH}" start', stdin=subprocess.PIPE)
    desktop.run(QUOTH, "stop")
    late.communicate(b"\n")
    desktop.run(QUOTH, "cancel")
    assert (late.returncode, next(obeyed), next(obeyed)) == (0, "stop", "cancel")


def test_a_command_imports_no_library_and_says_when_nothing_runs(desktop):
    result = desktop.run(sys.executable, "-X", "importtime", QUOTH, "toggle")
    *imports, message = result.stderr.splitlines()
    assert (result.returncode, message) == (1, "The desktop client is not running; start it with `quoth desktop`.")
    assert not {line.split("|")[-1].strip() for line in imports} & {"typer", "anyio", "asyncio", "dbus_fast", "quoth"}
    assert "hands-free" in desktop.run(QUOTH, "toggle", "--help").stdout


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"DBUS_SESSION_BUS_ADDRESS": "unix:path={run}/none"}, "There is no session bus"),
        ({}, "Neither WAYLAND_DISPLAY nor DISPLAY"),
        ({"WAYLAND_DISPLAY": "none"}, "No compositor answers"),
        ({"DISPLAY": "nonsense"}, "No X server answers"),
        ({"QUOTH_HOTKEY": "Hyper+Banana"}, "The hotkey 'Hyper+Banana' is not understood"),
    ],
)
def test_a_client_that_cannot_start_says_why(desktop, variables, message):
    desktop.start_bus()
    variables = {name: value.format(run=desktop.runtime) for name, value in variables.items()}
    result = desktop.run(QUOTH, "desktop", env=desktop.environment | variables)
    assert result.returncode == 1
    assert result.stderr.startswith(message)
    assert result.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("text", "modifiers", "key"),
    [
        ("Super+X", ("LOGO",), "x"),
        ("ctrl + alt + Space", ("CTRL", "ALT"), "space"),
        ("f9", (), "F9"),
        ("Meta+XF86Tools", ("LOGO",), "XF86_Tools"),
    ],
)
def test_hotkeys_are_read_as_people_write_them(text, modifiers, key):
    hotkey = parse_hotkey(text)
    assert (hotkey.modifiers, hotkey.key) == (modifiers, key)


@pytest.mark.parametrize("text", ["Super", "Super+", "X+Super", "+", "Ctrl+xx"])
def test_bad_hotkeys_are_refused(text):
    with pytest.raises(QuothError, match="write it like"):
        parse_hotkey(text)


@pytest.mark.parametrize(
    ("presses", "releases", "commands"),
    [
        ([0, *(0.6 + repeat / 30 for repeat in range(30))], [1.7], ["press", "stop"]),
        ([0], [0.1], ["press", "tap"]),
        ([], [0], []),
        ([0, 5, 5.5], [5.6], ["press", "press", "stop"]),  # the first release never came
    ],
)
def test_gestures(presses, releases, commands):
    gesture = Gesture((given := []).append)
    for now in presses:
        gesture.press(now)
    for now in releases:
        gesture.release(now)
    assert given == commands


@given(st.text(), st.integers(1, 5))
def test_every_character_gets_a_key_of_its_own(text, count):
    runs = list(assign_keys(text, range(count), " "))
    assert "".join(run for run, _ in runs) == text
    for run, keys in runs:
        assert set(keys) == set(run) - {" "}
        assert len(set(keys.values())) == len(keys)


def test_a_line_break_is_kept_only_for_a_field_of_several_lines():
    fields = Field(hints=MULTILINE_HINT), Field(), Field(hints=MULTILINE_HINT, purpose=TERMINAL)
    assert [printable("a\nb\r\x9b", field.takes_line_breaks) for field in fields] == ["a\nb  ", "a b  ", "a b  "]


def test_the_desktop_entry_has_the_portals_name_and_stays_out_of_gnome():
    entry = configparser.ConfigParser()
    entry.read(Path(__file__).parents[2] / f"packaging/{APP_ID}.desktop")
    assert (entry["Desktop Entry"]["Exec"], entry["Desktop Entry"]["NotShowIn"]) == ('"@QUOTH@" desktop', "GNOME;")
