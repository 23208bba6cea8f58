"""The key grab and XTEST, under Xvfb and Openbox."""

from contextlib import closing

import pytest
from Xlib import X
from Xlib.display import Display

from bench.daemon import QUOTH
from bench.typing_rig import HOTKEY, X11
from bench.typing_windows import Gtk
from tests.desktop.user import MIXED, UNICODE, eventually, running

pytestmark = pytest.mark.slow

CAPS_LOCK, NUM_LOCK, MENU = 66, 77, 135


@pytest.fixture(scope="module")
def session():
    with running(X11) as session:
        yield session


@pytest.fixture
def display(session):
    with closing(Display(session.environment["DISPLAY"])) as display:
        yield display


@pytest.mark.parametrize(
    ("layout", "switch"),
    [("fr", CAPS_LOCK), ("us(dvorak)", NUM_LOCK), ("us,de -option grp:menu_toggle", MENU)],
)
def test_locks_and_other_layouts_change_nothing_and_are_not_changed(session, user, display, layout, switch):
    def flip():  # xdotool would switch the layout back
        display.xtest_fake_input(X.KeyPress, switch)
        display.xtest_fake_input(X.KeyRelease, switch)
        display.sync()

    def keyboard():
        return display.screen().root.query_pointer().mask, [
            [symbol for symbol in key[:4] if symbol] for key in display.get_keyboard_mapping(8, 248)
        ]

    window = user.open(Gtk)
    session.run("setxkbmap", *layout.split(), check=True)
    flip()
    before = keyboard()
    try:
        assert before[0]
        user.dictate_into(window, MIXED)
        eventually(keyboard, before)
    finally:
        flip()


def test_a_held_modifier_makes_no_shortcuts(user):
    user.dictate_holding_control(user.open(Gtk))


def test_a_tap_goes_hands_free_until_the_next(session, user):
    window = user.open(Gtk)
    session.keys("key", "+".join(HOTKEY))
    user.is_told("Listening, hands-free")
    user.speak(UNICODE)
    eventually(lambda: UNICODE in window.text, True)
    assert session.microphone_in_use()
    session.keys("key", "+".join(HOTKEY))
    assert UNICODE in user.until("done")["text"]
    user.wait_until_idle()


def test_a_program_that_has_grabbed_the_keyboard_gets_no_text(session, user, display):
    window = user.open(Gtk)
    user.begin("start")
    assert display.screen().root.grab_keyboard(False, X.GrabModeAsync, X.GrabModeAsync, 0) == X.GrabSuccess
    user.speak(UNICODE)
    session.quoth("stop")
    heard = user.until("done")["text"]
    eventually(session.notices_shown, 0)
    display.ungrab_keyboard(0)
    display.sync()
    eventually(lambda: window.text, heard)
    assert X.KeyPress not in [display.next_event().type for _ in range(display.pending_events())]


def test_a_second_client_and_a_taken_hotkey_are_reported(session, user):
    second = session.quoth("desktop")
    assert (second.returncode, second.stderr) == (1, "`quoth desktop` is already running in this session.\n")
    (elsewhere := session.home / "elsewhere").mkdir(0o700)
    other, log = session.logged(QUOTH, "desktop", env=session.environment | {"XDG_RUNTIME_DIR": str(elsewhere)})
    user.is_told("Another program has taken Super+X")
    other.terminate()
    assert other.wait(60) == 0
    assert "Traceback" not in log.read_text()
