"""One GNOME session for each test file."""

from contextlib import ExitStack

import pytest

from bench.gnome_script import Script
from bench.gnome_shell import SHORTCUT, Gnome
from bench.gnome_windows import WINDOWS
from quoth_gnome.package import UUID
from tests.gnome.support import given_back


@pytest.fixture(scope="module")
def session():
    with Gnome() as gnome:
        entries = gnome.home / ".local/share/applications"
        entries.mkdir()
        for app, categories in (("writer", "TextEditor;"), ("coder", "TextEditor;Development;IDE;")):
            entry = f"[Desktop Entry]\nType=Application\nName={app}\nExec=true\nCategories={categories}\n"
            (entries / f"{app}.desktop").write_text(entry)
        gnome.log_in()
        yield gnome


@pytest.fixture
def gnome(session):
    """Fails a test that leaves a notification unchecked, or that makes the extension log anything."""
    logged = len(session.log)
    yield session
    session.release(*reversed(SHORTCUT))
    given_back(session)  # or it could overwrite what the next test copies
    assert session.notifications() == []
    assert [line for line in session.log[logged:].splitlines() if UUID in line or "Quoth" in line] == []


@pytest.fixture
def script(gnome):
    script = Script(gnome)
    yield script
    script.close()


@pytest.fixture
def open_window(gnome):
    with ExitStack() as windows:

        def open_window(name="gtk4", **options):
            window = WINDOWS[name](gnome, **options)
            windows.callback(window.close)
            return window

        yield open_window
