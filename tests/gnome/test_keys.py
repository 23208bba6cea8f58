"""What the shortcut and Escape ask of the daemon, for which a script stands in."""

import pytest

from bench.desktop import wait_for
from bench.gnome_shell import ESCAPE, F9, SHIFT, SHORTCUT, SUPER, X, Y
from quoth_gnome.package import SCHEMA
from tests.gnome.support import becomes, menu_item, overlay, shows, told

pytestmark = pytest.mark.slow


@pytest.fixture
def choose(gnome):
    def choose(shortcut, name):
        gnome.set(SCHEMA, "shortcut", f"'{shortcut}'")
        becomes(lambda: gnome.js(f"{menu_item('Hold')}.label.text"), f"Hold {name} and speak")

    yield choose
    choose("<Super>x", "Super+X")


def await_repeats(gnome, count):
    gnome.js("rig.repeats = 0; rig.counter = global.display.connect('accelerator-activated', () => rig.repeats++)")
    wait_for(lambda: gnome.js("rig.repeats") >= count)
    gnome.js("global.display.disconnect(rig.counter)")


@pytest.mark.parametrize("name", ["gtk4", "xwayland"])
@pytest.mark.parametrize("order", [(X, SUPER), (SUPER, X)], ids=["key first", "modifier first"])
def test_thirty_repeats_are_one_take_in_any_order_of_letting_go(gnome, script, open_window, name, order):
    field = open_window(name)
    script.hold()
    await_repeats(gnome, 30)
    gnome.release(order[0])
    # The other key is still down, and must not repeat into the window.
    with pytest.raises(TimeoutError):
        wait_for(lambda: field.text, 0.7)
    script.let_go(order[1])
    script.finish("Once.")
    shows(field, "Once.")
    assert script.calls == []
    assert not gnome.js("Main.overview.visible")


def test_a_shortcut_with_no_modifier_can_be_held(gnome, script, open_window, choose):
    field = open_window()
    choose("F9", "F9")
    script.hold(F9)
    await_repeats(gnome, 3)
    script.let_go(F9)
    script.finish("Held.")
    shows(field, "Held.")


def test_a_release_that_the_shell_misses_is_made_up_for_by_the_next_press(gnome, script, open_window, choose):
    open_window()
    choose("F9", "F9")
    script.hold(F9)
    gnome.press(SHIFT)
    gnome.release(F9, SHIFT)
    gnome.tap(F9)
    script.expect("Stop")
    script.finish("")


def test_repeats_that_queue_behind_a_stalled_shell_start_no_second_take(gnome, script, open_window):
    field = open_window()
    script.hold()
    await_repeats(gnome, 1)
    gnome.js(f"GLib.usleep(2e5); [{SUPER}, {X}].forEach(key => rig.keyboard.notify_key(0, key, 0)); GLib.usleep(1e5)")
    script.expect("Stop")
    script.finish("Once.")
    shows(field, "Once.")
    assert script.calls == []


def test_a_shortcut_that_is_taken_is_reported(gnome, choose):
    choose("<Super>a", "Super+A")
    assert "is taken" in told(gnome)


def test_a_tap_is_hands_free_until_the_next(gnome, script, open_window):
    field = open_window()
    gnome.tap(*SHORTCUT)
    script.expect("Start", "SetMode")
    becomes(lambda: overlay(gnome), "Listening, hands-free")
    script.final("One.")
    shows(field, "One.")
    gnome.tap(*SHORTCUT)
    script.expect("Stop")
    script.finish(" Two.")
    shows(field, "One. Two.")


@pytest.mark.parametrize("held", [True, False], ids=["held", "hands-free"])
def test_escape_cancels_and_is_then_the_window_s_again(gnome, script, open_window, held):
    terminal = open_window("terminal")
    if held:
        script.hold()
    else:
        gnome.tap(*SHORTCUT)
        script.expect("Start", "SetMode")
    script.partial("Never mind")
    gnome.tap(ESCAPE)
    script.expect("Cancel")
    gnome.release(X, SUPER)
    script.finish("Too late")
    becomes(lambda: overlay(gnome), None)
    gnome.tap(ESCAPE)
    gnome.tap(Y)
    shows(terminal, "\x1by")
    assert script.calls == []


def test_a_new_take_may_start_while_the_last_is_decoding(script, open_window):
    field = open_window(text="Zero.")
    script.hold()
    script.let_go()
    script.hold()
    assert "before" not in script.options
    script.take -= 1
    script.finish(" One.")
    script.take += 1
    script.let_go()
    script.finish(" Two.")
    shows(field, "Zero. One. Two.")


def test_the_daemon_s_errors_are_shown(gnome, script, open_window):
    open_window()
    script.hold()
    script.emit("Error", "ss", "microphone_lost", "The microphone has gone.")
    script.finish("")
    assert told(gnome) == "The microphone has gone."
    becomes(lambda: overlay(gnome), None)


def test_with_no_daemon_to_start_the_user_is_told_what_to_run(gnome):
    gnome.tap(*SHORTCUT)
    assert "quoth doctor" in told(gnome)
    assert overlay(gnome) is None
