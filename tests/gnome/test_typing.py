"""Text reaches real windows whole, and as nothing but text. A script stands in for the daemon, to choose the text."""

import pytest

from bench.desktop import wait_for
from bench.gnome_shell import CONTROL, ESCAPE, SHORTCUT, SUPER, X, Y
from bench.gnome_windows import WINDOWS
from tests.gnome.support import SENSITIVE, UNICODE, becomes, formats, overlay, select, selection, shows, told

pytestmark = pytest.mark.slow

SOURCES = "org.gnome.desktop.input-sources", "sources"
A, C = 30, 46


@pytest.fixture
def use_layout(gnome):
    def use_layout(layout):
        gnome.set(*SOURCES, f"[('xkb', '{layout}')]")
        becomes(lambda: gnome.js("Main.inputMethod._currentSource.id"), layout)

    yield use_layout
    use_layout("us")


@pytest.mark.parametrize("name", WINDOWS)
@pytest.mark.parametrize(("layout", "letter"), [("us", "y"), ("de", "z")])
def test_any_text_under_any_layout_with_the_selections_kept(
    gnome, script, open_window, use_layout, name, layout, letter
):
    use_layout(layout)
    window = open_window(name)
    select(gnome, "copied")
    select(gnome, "selected", "primary")
    script.dictate(UNICODE)
    shows(window, UNICODE)
    becomes(lambda: (selection(gnome), selection(gnome, "primary")), ("copied", "selected"))
    gnome.tap(Y)
    shows(window, UNICODE + letter)


@pytest.mark.parametrize("name", ["gtk4", "gtk3"])
def test_partials_are_preedit_until_the_final(gnome, script, open_window, name):
    field = open_window(name)
    script.hold()
    script.partial("Grüße 🎤")
    becomes(lambda: field.preedit, "Grüße 🎤")
    assert (field.text, overlay(gnome)) == ("", "Listening")
    script.let_go()
    script.finish("Greetings.")
    becomes(lambda: (field.text, field.preedit, overlay(gnome)), ("Greetings.", "", None))


def test_without_an_input_method_partials_are_in_an_overlay_that_takes_no_focus(gnome, script, open_window):
    field = open_window("xwayland")
    script.hold()
    script.partial("So far")
    becomes(lambda: overlay(gnome), "So far")
    assert field.has_focus
    script.let_go()
    script.finish("So far, so good.")
    shows(field, "So far, so good.")
    assert overlay(gnome) is None


@pytest.mark.parametrize("name", ["gtk4", "gtk3"])
def test_the_text_around_the_cursor_is_sent(script, open_window, name):
    field = open_window(name, text="Größe 🎤 and more", cursor=7)
    script.dictate(" this")
    assert script.options == {"before": "Größe 🎤", "after": " and more"}
    shows(field, "Größe 🎤 this and more")


def test_where_the_text_is_unknown_the_context_lasts_until_the_focus_moves(script, open_window):
    for moves, options in ((True, {"before": ""}), (False, {}), (True, {"before": ""})):
        if moves:
            open_window("terminal")
        script.dictate("")
        assert script.options == options


@pytest.mark.parametrize("name", ["gtk4", "terminal", "xwayland"])
def test_a_burst_of_finals_and_a_long_one_arrive_whole_and_in_order(script, open_window, name):
    window = open_window(name)
    finals = ["One", " two", " 日本語🎤" * 600, " three"]
    script.hold()
    script.let_go()
    for text in finals:
        script.final(text)
    script.finish(".")
    shows(window, "".join(finals) + ".")


@pytest.mark.parametrize("name", ["gtk4", "terminal", "xterm", "xwayland"])
def test_control_characters_never_act_as_keys(script, open_window, name):
    window = open_window(name)
    script.dictate("ls\nrm\ra\x08\x7fb\x1b[A\t\x03c")
    shows(window, "ls rm a b [A c")


@pytest.mark.parametrize(("app", "expected"), [("writer", "One\n\nTwo"), ("coder", "One Two")])
def test_line_breaks_are_kept_only_in_an_app_for_writing(script, open_window, app, expected):
    field = open_window(app=app)
    script.dictate("One\n\nTwo")
    shows(field, expected)


def test_pasting_waits_for_a_held_modifier(gnome, script, open_window):
    field = open_window("xwayland")
    script.hold()
    gnome.release(X)
    script.expect("Stop")
    script.finish("Later.")
    becomes(lambda: overlay(gnome), None)
    with pytest.raises(TimeoutError):
        wait_for(lambda: field.text, 0.5)
    gnome.release(SUPER)
    shows(field, "Later.")


def test_pasting_keeps_a_clipboard_that_is_not_text(gnome, script, open_window):
    field = open_window("xwayland")
    picture = "0123456789" * 100_000
    select(gnome, picture, target="image/png")
    script.dictate("Caption")
    shows(field, "Caption")
    becomes(lambda: selection(gnome, target="image/png") == picture, True)
    assert selection(gnome) == ""


def test_pasting_keeps_every_format_of_the_clipboard(gnome, script, open_window):
    rich = "application/x-gtk-text-buffer-rich-text"
    open_window("gtk3", text="Formatted")
    gnome.tap(CONTROL, A)
    gnome.tap(CONTROL, C)
    field = open_window("xwayland")
    becomes(lambda: selection(gnome), "Formatted")
    assert rich in formats(gnome)
    script.dictate("Plain")
    shows(field, "Plain")
    becomes(lambda: selection(gnome), "Formatted")
    becomes(lambda: rich in selection(gnome, target="TARGETS"), True)


def test_pasted_text_is_marked_for_clipboard_histories_and_an_empty_clipboard_stays_empty(gnome, script, open_window):
    field = open_window("xwayland")
    gnome.js("""{
        const selection = global.display.get_selection();
        const nothing = Meta.SelectionSourceMemory.new('application/x-nothing', new GLib.Bytes([0]));
        selection.set_owner(1, nothing);
        selection.unset_owner(1, nothing);
        rig.offers = [];
        selection.connect('owner-changed', (_, __, source) => rig.offers.push(source?.get_mimetypes() ?? []));
    }""")
    script.dictate("Private")
    shows(field, "Private")
    becomes(lambda: "Private" in selection(gnome) + selection(gnome, "primary"), False)
    becomes(lambda: formats(gnome), [])
    assert SENSITIVE in gnome.js("rig.offers")[0]


def test_a_window_that_does_not_paste_is_reported_without_the_text(gnome, script, open_window):
    open_window(kind="button")
    select(gnome, "copied")
    script.dictate("Secret")
    assert told(gnome) == "The window did not take it. Copy the text from Quoth’s menu."
    becomes(lambda: selection(gnome), "copied")


@pytest.mark.parametrize("name", ["gtk4", "gtk3", "xwayland"])
def test_after_a_change_of_focus_nothing_is_typed_anywhere(gnome, script, open_window, name):
    first = open_window(name)
    script.hold()
    script.partial("Meant for")
    wait_for(lambda: first.preedit or overlay(gnome) == "Meant for")
    script.let_go()
    second = open_window(name)
    script.finish("Meant for the first.")
    assert "The focus moved" in told(gnome)
    script.dictate("New.")
    shows(second, "New.")
    assert (first.text, first.preedit) == ("", "")


@pytest.mark.parametrize("name", ["gtk4", "gtk3", "xwayland-gtk4"])
def test_a_password_field_is_refused(gnome, script, open_window, name):
    field = open_window(name, kind="password")
    wait_for(lambda: gnome.tap(Y) or field.text)  # a new window drops keys until it has reached IBus
    gnome.tap(*SHORTCUT)
    assert told(gnome) == "Dictation is off in password fields."
    assert script.calls == []
    field.close()
    terminal = open_window("xterm")
    script.dictate("Allowed")
    shows(terminal, "Allowed")


def test_a_password_field_that_takes_the_focus_ends_a_hands_free_take(gnome, script, open_window):
    open_window()
    gnome.tap(*SHORTCUT)
    script.expect("Start", "SetMode")
    field = open_window(kind="password")
    script.emit("Level", "d", 0.5)
    script.expect("Stop")
    script.finish("Not a password")
    assert "A password field has the focus" in told(gnome)
    assert field.text == ""


def test_the_overview_s_search_takes_dictation(gnome, script):
    gnome.js("Main.overview.show(); Main.overview.searchEntry.grab_key_focus()")
    wait_for(lambda: gnome.js("!!Main.inputMethod.currentFocus"))
    script.dictate("Files")
    becomes(lambda: gnome.js("Main.overview.searchEntry.text"), "Files")
    gnome.tap(ESCAPE)
    gnome.js("Main.overview.hide()")
