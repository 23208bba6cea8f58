"""The clipboard and the portals, under KWin."""

import subprocess

import pytest

from bench.typing_rig import KWin
from bench.typing_windows import Gtk
from tests.desktop.user import UNICODE, eventually, running

pytestmark = pytest.mark.slow


class KWinShowingModifiers(KWin):
    """As later versions do by default. In 5.27 modifiers then stick, which all tests but the first must survive."""

    KWINRC = "[Xwayland]\nXwaylandEavesdrops=Combinations\n"


@pytest.fixture(scope="module")
def session():
    with running(KWinShowingModifiers) as session:
        yield session


def copy(session, data, *flags):
    subprocess.run(("wl-copy", *flags), input=data, env=session.environment, stderr=subprocess.DEVNULL, check=True)


def pasted(session, *flags):
    return subprocess.run(("wl-paste", "-n", *flags), env=session.environment, capture_output=True).stdout


def test_a_held_modifier_makes_no_shortcuts(user):
    user.dictate_holding_control(user.open(Gtk))


def test_a_client_that_was_killed_can_be_started_again(session, user):
    session.client.kill()
    session.client.wait()
    session.start_client()
    first = user.open(Gtk)
    user.dictate_into(first, UNICODE)
    user.dictate_into(second := user.open(Gtk), UNICODE)
    assert second.text.startswith(UNICODE)  # with no leading space, so the new focus was seen


def test_a_large_picture_is_put_back(session, user):
    window, picture = user.open(Gtk), bytes(range(256)) * 8000
    copy(session, picture, "--type", "image/png")
    user.dictate_into(window, UNICODE)
    eventually(lambda: pasted(session, "--type", "image/png") == picture, True)


def test_a_failed_paste_is_reported_and_was_marked_as_secret(session, user):
    copy(session, b"mine")
    user.begin("start")  # with no window
    user.speak(UNICODE)
    session.quoth("stop")
    eventually(lambda: pasted(session, "--type", "x-kde-passwordManagerHint"), b"secret")
    user.is_told("The window did not paste. `quoth last`")
    eventually(lambda: pasted(session), b"mine")
    assert UNICODE in session.quoth("last").stdout
