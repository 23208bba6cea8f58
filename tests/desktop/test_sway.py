"""The input method, the virtual keyboard and the commands, under sway."""

import signal
import subprocess
import sys

import pytest

from bench.desktop import wait_for
from bench.typing_rig import Sway
from bench.typing_windows import Chromium, Gtk, Terminal
from tests.desktop.user import MIXED, NO_INPUT_METHOD, UNICODE, eventually, harmless, running

pytestmark = pytest.mark.slow

# Stands for fcitx5: it takes the seat's one input method, and says for each line read whether it still has it.
OTHER_INPUT_METHOD = """
import sys, anyio
from quoth_desktop.wayland.input_method import InputMethod
from quoth_desktop.wayland.wire import Wayland

async def main():
    async with anyio.create_task_group() as tasks:
        method = InputMethod(await Wayland.connect(tasks))
        while await anyio.to_thread.run_sync(sys.stdin.readline):
            await method.open()
            print(bool(method.field), flush=True)
anyio.run(main)
"""


@pytest.fixture(scope="module")
def session():
    with running(Sway) as session:
        yield session


@pytest.mark.parametrize("layout", ["us", "de"])
def test_the_input_method_commits_any_text_at_once(session, user, layout):
    window = user.open(Gtk)
    session.set_layout(layout)
    user.dictate_into(window, UNICODE)
    assert sum("text" in state for state in window.states()) <= 2  # keys would come one by one


def test_partials_show_in_the_field_and_cancel_leaves_nothing(session, user):
    window = user.open(Gtk)
    user.begin("start")
    user.speak("Please send the report to the office.")
    wait_for(lambda: "send the" in (window.latest("preedit") or ""), 120)
    session.quoth("cancel")
    eventually(lambda: window.latest("preedit"), "")
    assert user.until("done")["text"] == window.text == ""
    user.wait_until_idle()


def test_the_text_around_the_cursor_decides_space_capital_and_full_stop(user):
    def insertion():
        window = user.open(Gtk, "text", "Über Nacht: I walked the dog| and went home.")
        heard = user.dictate("to the park")
        eventually(lambda: heard in window.text, True)
        return window.text

    # On a loaded machine the window can be too late with its text, since the microphone does not wait for long.
    assert "Über Nacht: I walked the dog to the park and went home." in (insertion() for _ in range(5))


def test_nothing_goes_into_a_password_field(session, user):
    window = user.open(Gtk, "password")
    session.quoth("start")
    user.speak(UNICODE)
    session.quoth("stop")
    user.is_told("password fields")
    assert (window.text, window.latest("preedit") or "") == ("", "")


def test_the_users_own_input_method_keeps_its_place(session, user):
    window = user.open(Gtk)
    user.dictate_into(window, UNICODE)
    other = session.spawn(sys.executable, "-c", OTHER_INPUT_METHOD, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def has_the_field():
        other.stdin.write(b"\n")
        other.stdin.flush()
        return other.stdout.readline() == b"True\n"

    try:
        eventually(has_the_field, True)
        user.dictate_into(window, MIXED)
        assert has_the_field()
    finally:
        other.kill()


@pytest.mark.parametrize(
    "window",
    [(Chromium, "--disable-wayland-ime", "--disable-features=WaylandTextInputV3"), (Terminal, "xterm")],
    ids=["Chromium", "Xwayland"],
)
def test_windows_with_no_input_method_get_keys(session, user, window):
    window = user.open(*window)
    session.set_layout("de")
    session.spawn("wl-copy", "--foreground", "--primary", "selected")
    eventually(lambda: session.run("wl-paste", "-n", "--primary").stdout, "selected")
    user.dictate_into(window, MIXED)
    user.dictate_into(window, UNICODE)  # by paste, for its emoji
    eventually(lambda: session.run("wl-paste", "-n", "--primary").stdout, "selected")


def test_a_held_modifier_makes_no_shortcuts(user):
    user.dictate_holding_control(user.open(Gtk, **NO_INPUT_METHOD))


def test_toggle_types_after_each_pause(session, user):
    window = user.open(Gtk)
    user.begin("toggle")
    user.speak(UNICODE)
    eventually(lambda: UNICODE in window.text, True)
    assert session.microphone_in_use()
    session.quoth("toggle")
    heard = user.until("done")["text"]
    eventually(lambda: window.text, heard)


def test_a_take_may_start_while_the_last_still_decodes(session, user):
    window = user.open(Gtk, **NO_INPUT_METHOD)
    user.begin("start")
    user.speak(MIXED)
    session.quoth("stop")
    session.quoth("start")
    wait_for(lambda: session.quoth("status").stdout.split()[3] == "listening" and session.microphone_in_use())
    user.speak("Thank you very much.")
    session.quoth("stop")
    first, second = user.until("done")["text"], user.until("done")["text"]
    assert MIXED in first
    assert second.startswith(" ")
    eventually(lambda: window.text, harmless(first) + second)


def test_a_lock_screen_gets_no_text_and_ends_a_hands_free_take(session, user):
    window = user.open(Gtk)
    user.begin("toggle")
    locker = session.spawn("swaylock")
    try:
        eventually(window.has_focus, False)
        user.speak(UNICODE)
        user.is_told("The focus has moved")
        assert UNICODE in user.until("done")["text"]
        assert window.text == ""
    finally:
        locker.send_signal(signal.SIGUSR1)  # unlocks
        locker.wait()


def test_the_client_outlives_the_daemon(session, user):
    window = user.open(Gtk)
    user.begin("start")
    session.daemon.process.kill()
    user.is_told("The daemon has exited")
    session.quoth("start")
    user.is_told("start it with `quoth serve`")
    session.restart_daemon()
    user.dictate_into(window, UNICODE)
