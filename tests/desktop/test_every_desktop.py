"""What holds on X11, sway and KWin alike, from the key to the text in a real application."""

import subprocess
import sys

import pytest

from bench.typing_rig import HOTKEY, X11, KWin, Sway
from bench.typing_windows import Chromium, Gtk, Terminal
from tests.desktop.user import MIXED, NO_INPUT_METHOD, UNICODE, eventually, running

pytestmark = pytest.mark.slow

Y_KEY = "29"  # the X11 code of the key that is y in the US and z in Germany


@pytest.fixture(scope="module", params=[X11, Sway, KWin])
def session(request):
    with running(request.param) as session:
        yield session


@pytest.mark.parametrize(("layout", "letter"), [("us", "y"), ("de", "z")])
def test_any_text_arrives_and_the_layout_and_clipboard_stay(session, user, layout, letter):
    window = user.open(Gtk, **NO_INPUT_METHOD)
    session.set_layout(layout)
    if isinstance(session, X11):
        copy, paste = ("xclip", "-selection", "clipboard"), ("xclip", "-selection", "clipboard", "-o")
    else:
        copy, paste = ("wl-copy",), ("wl-paste", "-n")
    subprocess.run(copy, input=b"mine", env=session.environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    eventually(lambda: session.run(*paste).stdout, "mine")

    if layout == "de":
        user.dictate_into(window, MIXED)
    user.dictate_into(window, UNICODE)

    eventually(lambda: session.run(*paste).stdout, "mine")
    typed = window.text
    session.keys("key", Y_KEY)
    eventually(lambda: window.text, typed + letter)
    assert "Grüße" not in session.client_log.read_text() + "".join(session.notices())


def test_a_terminal_gets_no_enter_or_escape(session, user):
    window = user.open(Terminal, {X11: "xterm", Sway: "foot", KWin: "konsole"}[type(session)])
    user.dictate_into(window, MIXED)
    assert window.text.isprintable()


def test_chromium_gets_long_mixed_text_whole(user):
    window = user.open(Chromium)
    user.dictate_into(window, MIXED)
    user.dictate_into(window, UNICODE)


def test_a_long_hold_is_one_take_and_shows_that_it_listens(session, user):
    window = user.open(Gtk)
    session.keys("keydown", *HOTKEY)
    take = user.until("listening")["take"]
    user.is_told("Quoth: Listening")
    user.speak("Please send the report today.")  # long enough for dozens of repeats
    assert session.microphone_in_use()
    assert session.notices_shown() >= 1
    session.keys("keyup", *HOTKEY)  # the modifier first; every other test lets go of it last
    done = user.until("done")
    assert done["take"] == take
    assert "send the report" in done["text"]
    eventually(lambda: window.text, done["text"])
    eventually(session.notices_shown, 0)
    user.wait_until_idle()
    assert window.has_focus()


def test_after_a_focus_change_the_text_is_held_for_quoth_last(session, user):
    first = user.open(Gtk)
    user.begin("start")
    second = user.open(Gtk)
    user.speak(UNICODE)
    session.quoth("stop")
    user.is_told("The focus has moved. `quoth last`")
    user.until("done")
    assert UNICODE in session.quoth("last").stdout
    assert (first.text, second.text, second.latest("preedit") or "") == ("", "", "")
    user.dictate_into(second, UNICODE)
    assert second.text.startswith(UNICODE)


def test_doctor_names_the_way_of_typing(session):
    script = "from quoth_desktop.checks import findings\nfor f in findings(): print(f.part, f.state, f.detail)"
    report = session.run(sys.executable, "-c", script).stdout
    way = {X11: "X11", Sway: "the input method, else the virtual keyboard", KWin: "the clipboard"}[type(session)]
    assert f"typing ok Through {way}" in report
    assert "failed" not in report
