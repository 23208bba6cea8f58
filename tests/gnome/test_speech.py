"""From the key and the microphone to the window, with the real daemon, started by the bus as it is for a user."""

from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from dbus_fast import DBusError

from bench.daemon import QUOTH
from bench.desktop import wait_for
from bench.drivers import NAME, PATH
from bench.gnome_shell import ESCAPE, SHORTCUT, Gnome, Y
from quoth_gnome.package import SCHEMA, UUID
from tests.gnome.support import becomes, indicator, menu_item, overlay, selection, shows, told
from tests.support import OTHER_SENTENCE, SENTENCE

pytestmark = pytest.mark.slow

SERVICE = Path(__file__).parents[2] / f"packaging/{NAME}.service"
BUS = "org.freedesktop.DBus", "/org/freedesktop/DBus", "org.freedesktop.DBus"


def kill_daemon(gnome):
    with suppress(DBusError):
        daemon = psutil.Process(gnome.call(*BUS, "GetConnectionUnixProcessID", "s", NAME))
        for process in (daemon, *daemon.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                process.kill()


@pytest.fixture(scope="module")
def session(engine):
    with Gnome() as gnome:
        gnome.start_sound()
        (gnome.home / ".config/quoth").mkdir()
        (gnome.home / ".config/quoth/config.toml").write_text('model = "base"\nthreads = 1\nport = 0\n')
        (gnome.services / SERVICE.name).write_text(SERVICE.read_text().replace("@QUOTH@", QUOTH))
        gnome.call(*BUS, "ReloadConfig")
        gnome.callback(kill_daemon, gnome)
        gnome.log_in()
        yield gnome


@pytest.fixture(autouse=True)
def ready(gnome):
    wait_for(lambda: indicator(gnome) == "Quoth: Ready", 300)


def hold_and_say(gnome, audio):
    gnome.press(*SHORTCUT)
    wait_for(lambda: overlay(gnome) == "Listening", 120)
    gnome.speak(audio).wait()


def let_go(gnome):
    gnome.release(*reversed(SHORTCUT))
    wait_for(lambda: overlay(gnome) is None, 300)


def last(gnome):
    return gnome.call(NAME, PATH, NAME, "Last").strip()


def is_recording_shown(gnome):
    return gnome.js("Main.panel.statusArea.quoth.has_style_class_name('screen-recording-indicator')")


@pytest.mark.parametrize("name", ["gtk4", "terminal", "xwayland"])
def test_hold_speak_and_let_go(gnome, open_window, say, name):
    window = open_window(name)
    hold_and_say(gnome, say(SENTENCE))
    assert gnome.microphone_in_use() and is_recording_shown(gnome)
    let_go(gnome)
    shows(window, SENTENCE)
    assert not gnome.microphone_in_use() and not is_recording_shown(gnome)
    assert "Friday" not in gnome.log


def test_hands_free_types_at_a_pause_and_continues_the_field_s_text(gnome, open_window, say):
    field = open_window(text=OTHER_SENTENCE)
    gnome.tap(*SHORTCUT)
    wait_for(lambda: overlay(gnome) == "Listening, hands-free")
    gnome.speak(say(SENTENCE)).wait()
    wait_for(lambda: field.text != OTHER_SENTENCE, 120)
    assert gnome.microphone_in_use()
    gnome.tap(*SHORTCUT)
    becomes(lambda: (field.text, overlay(gnome)), (f"{OTHER_SENTENCE} {SENTENCE}", None))


def test_escape_removes_the_preedit_and_closes_the_microphone(gnome, open_window, say):
    field = open_window()
    hold_and_say(gnome, say("Please send the report"))
    wait_for(lambda: field.preedit, 120)
    gnome.tap(ESCAPE)
    let_go(gnome)
    becomes(lambda: (indicator(gnome), field.text, field.preedit), ("Quoth: Ready", "", ""))
    assert not gnome.microphone_in_use()


def test_text_that_was_held_back_can_be_copied(gnome, open_window, say):
    first = open_window()
    hold_and_say(gnome, say(OTHER_SENTENCE))
    second = open_window()
    let_go(gnome)
    assert "The focus moved" in told(gnome)
    gnome.js(f"{menu_item('Copy Last')}.activate(null)")
    becomes(lambda: selection(gnome), OTHER_SENTENCE)
    assert first.text == second.text == ""


def test_a_language_that_does_not_exist_is_named(gnome, open_window):
    open_window()
    gnome.set(SCHEMA, "language", "'de, xx'")
    wait_for(lambda: "German" in gnome.js(f"{menu_item('Language')}.label.text"))
    gnome.tap(*SHORTCUT)
    assert "'xx' is not a Whisper language code" in told(gnome)
    gnome.set(SCHEMA, "language", "''")
    wait_for(lambda: "German" not in gnome.js(f"{menu_item('Language')}.label.text"))


def test_locking_the_screen_closes_the_microphone_and_keeps_the_words(gnome, open_window, say):
    field = open_window()
    hold_and_say(gnome, say(SENTENCE))
    gnome.js("Main.screenShield.lock(false)")
    wait_for(lambda: last(gnome) == SENTENCE, 120)
    gnome.release(*SHORTCUT)
    gnome.tap(*SHORTCUT)
    with pytest.raises(TimeoutError):
        wait_for(gnome.microphone_in_use, 1)
    assert gnome.js("Main.sessionMode.isLocked") and indicator(gnome) is None
    gnome.js("Main.screenShield.deactivate(false)")
    becomes(lambda: (indicator(gnome), field.text, field.preedit), ("Quoth: Ready", "", ""))


def test_disabling_in_mid_take_leaves_nothing_behind(gnome, open_window, say):
    terminal = open_window("terminal")
    hold_and_say(gnome, say("Hello."))
    gnome.js(f"Main.extensionManager.disableExtension('{UUID}')")
    wait_for(lambda: indicator(gnome) is None and not gnome.microphone_in_use())
    gnome.release(*reversed(SHORTCUT))
    assert not gnome.js("Main.uiGroup.get_children().some(actor => actor.name === 'quothOverlay')")
    for keys in (SHORTCUT, [ESCAPE], [Y]):
        gnome.tap(*keys)
    wait_for(lambda: terminal.text.endswith("x\x1by"))
    assert "Hello" not in terminal.text
    gnome.js(f"Main.extensionManager.enableExtension('{UUID}')")


def test_a_crash_keeps_the_words_so_far_and_the_next_take_starts_a_new_daemon(gnome, open_window, say):
    field = open_window()
    hold_and_say(gnome, say(SENTENCE))
    wait_for(lambda: "report" in field.preedit, 120)
    kill_daemon(gnome)
    assert "The daemon stopped" in told(gnome)
    let_go(gnome)
    wait_for(lambda: "report" in field.text)
    assert indicator(gnome) == "Quoth: Not running"

    field = open_window()
    hold_and_say(gnome, say(OTHER_SENTENCE))
    let_go(gnome)
    shows(field, OTHER_SENTENCE)
