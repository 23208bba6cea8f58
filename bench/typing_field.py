"""A GTK text field that prints each change as a line of JSON. It runs on the system's Python, which has GTK."""

import json
import sys
import time
from importlib import import_module
from typing import Any

import_module("gi").require_version("Gtk", "3.0")
Gtk: Any = import_module("gi.repository.Gtk")


def report(**state: object) -> None:
    print(json.dumps({**state, "at": time.monotonic()}), flush=True)


def main(kind: str, text: str = "") -> None:
    """The cursor starts at a | in `text`."""
    before, _, after = text.partition("|")
    window = Gtk.Window(title="Notes", default_width=600, default_height=200)
    view = Gtk.TextView(wrap_mode=Gtk.WrapMode.WORD_CHAR, margin=16)
    if kind == "password":
        view.set_input_purpose(Gtk.InputPurpose.PASSWORD)
    buffer = view.get_buffer()
    buffer.set_text(before + after)
    buffer.place_cursor(buffer.get_iter_at_offset(len(before)))
    buffer.connect("changed", lambda _: report(text=buffer.props.text))
    view.connect("preedit-changed", lambda _, preedit: report(preedit=preedit))
    view.connect("focus-in-event", lambda *_: report(focused=True))
    view.connect("focus-out-event", lambda *_: report(focused=False))
    window.add(view)
    window.show_all()
    Gtk.main()


if __name__ == "__main__":
    main(*sys.argv[1:])
