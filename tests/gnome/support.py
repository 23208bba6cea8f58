from contextlib import suppress

from bench.desktop import wait_for

UNICODE = "Grüße ÄÖÜ 日本語 🎤"
SENSITIVE = "x-kde-passwordManagerHint"


def becomes(read, expected):
    """Like waiting for it, but a failure shows what came instead."""
    with suppress(TimeoutError):
        wait_for(lambda: read() == expected)
    assert (got := read()) == expected, f"{got!r:.200} is not {expected!r:.200}"


def shows(window, text):
    becomes(lambda: window.text, text)


def told(gnome):
    [message] = wait_for(gnome.notifications)
    return message


def overlay(gnome):
    """Its text, or None while it is hidden."""
    find = "Main.uiGroup.get_children().find(actor => actor.name === 'quothOverlay')"
    return gnome.js(f"{find}.visible ? {find}.child.last_child.text : null")


def indicator(gnome):
    return gnome.js("Main.panel.statusArea.quoth?.accessible_name")


def menu_item(label):
    return f"Main.panel.statusArea.quoth.menu._getMenuItems().find(item => item.label.text.startsWith('{label}'))"


def formats(gnome):
    return gnome.js("global.display.get_selection().get_mimetypes(Meta.SelectionType.SELECTION_CLIPBOARD)")


def given_back(gnome):
    """The extension keeps the selections for a moment after a window has pasted."""
    wait_for(lambda: SENSITIVE not in formats(gnome))


def selection(gnome, name="clipboard", target="UTF8_STRING"):
    """As another program would read it."""
    given_back(gnome)
    return gnome.run("inside", "xclip", "-o", "-selection", name, "-t", target, env=gnome.x11, timeout=30).stdout


def select(gnome, text, name="clipboard", target="UTF8_STRING"):
    file = gnome.home / "selected"
    file.write_text(text)
    gnome.spawn("inside", "xclip", "-selection", name, "-t", target, str(file), env=gnome.x11).wait()
    becomes(lambda: selection(gnome, name, target), text)
