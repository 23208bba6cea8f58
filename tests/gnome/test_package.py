"""The zip, installing and removing, what the doctor finds, and the preferences window."""

import json
import sys
import zipfile

import pytest

from bench.desktop import wait_for
from bench.gnome_shell import CONTROL, ENTER, F9, Gnome, Y
from quoth.errors import QuothError
from quoth_gnome import package
from quoth_gnome.package import SCHEMA, UUID
from tests.gnome.support import becomes, indicator, menu_item

TAB, D, E = 15, 32, 18


def run_package(gnome, expression, **environment):
    code = f"from quoth_gnome.package import *; print({expression})"
    return gnome.run(sys.executable, "-c", code, env=gnome.environment | environment)


def finding(gnome, **environment):
    result = run_package(gnome, "*[f'{each.state}: {each.detail} {each.fix}' for each in findings()]", **environment)
    return result.stdout.strip() + result.stderr


def test_the_zip_holds_sources_only(tmp_path):
    package.build_zip(tmp_path / "quoth.zip")
    with zipfile.ZipFile(tmp_path / "quoth.zip") as archive:
        names = archive.namelist()
        assert json.loads(archive.read("metadata.json"))["uuid"] == UUID
    assert {"extension.js", "prefs.js", f"schemas/{SCHEMA}.gschema.xml"} <= set(names)
    assert {name.rpartition(".")[2] for name in names} == {"js", "json", "css", "xml"}


@pytest.mark.parametrize(("version", "named"), [(None, "none"), ("43.9", "43")])
def test_without_a_recent_shell_nothing_is_installed_and_nothing_has_failed(monkeypatch, tmp_path, version, named):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    if version:
        (tmp_path / "gnome-shell").write_text(f"#!/bin/sh\necho GNOME Shell {version}")
        (tmp_path / "gnome-shell").chmod(0o755)
    with pytest.raises(QuothError, match=f"has {named}; use `quoth desktop`"):
        package.install()
    package.remove()
    assert [each.state for each in package.findings()] == ["absent"]
    assert not (tmp_path / "data").exists()


@pytest.mark.slow
def test_gnome_s_own_installer_takes_the_zip():
    with Gnome() as gnome:
        package.build_zip(gnome.home / "quoth.zip")
        gnome.run("gnome-extensions", "install", str(gnome.home / "quoth.zip"), check=True)
        assert finding(gnome).startswith("failed: It is switched off.")


@pytest.mark.slow
def test_the_doctor_follows_an_installation_from_start_to_removal():
    with Gnome() as gnome:
        gnome.set("org.gnome.shell", "enabled-extensions", "['another@example.org']")
        assert finding(gnome) == "failed: It is not installed. Run `quoth setup`."
        assert finding(gnome, XDG_CURRENT_DESKTOP="KDE").startswith("absent")
        assert "inside your desktop session" in run_package(gnome, "install()", DBUS_SESSION_BUS_ADDRESS="none:").stderr
        gnome.log_in()
        assert finding(gnome) == "ok: Hold Super+X and speak."

        next(gnome.home.glob(f".local/**/{UUID}/keys.js")).write_text("")
        assert "another version" in finding(gnome)
        run_package(gnome, "install()")
        gnome.set("org.gnome.shell", "disable-user-extensions", "true")
        assert "disable-user-extensions false" in finding(gnome)
        gnome.set("org.gnome.shell", "disable-user-extensions", "false")
        wait_for(lambda: indicator(gnome))

        run_package(gnome, "remove()")
        becomes(lambda: indicator(gnome), None)
        assert gnome.js("global.settings.get_strv('enabled-extensions')") == ["another@example.org"]
        assert "not installed" in finding(gnome)


@pytest.mark.slow
def test_what_is_entered_in_the_preferences_reaches_the_daemon(gnome, script):
    def await_window(count):
        """The first is the preferences, and the second its dialog."""
        focused = "global.display.focus_window"
        state = f"[global.display.list_all_windows().length, {focused} && 1 + !!{focused}.get_transient_for()]"
        wait_for(lambda: gnome.js(state) == [count, count], 60)

    def label(start):
        return gnome.js(f"{menu_item(start)}.label.text")

    gnome.js(f"{menu_item('Preferences')}.activate(null)")
    await_window(1)
    gnome.tap(ENTER)
    await_window(2)
    gnome.tap(Y)  # refused, since it could no longer be typed
    gnome.tap(CONTROL, F9)
    becomes(lambda: label("Hold"), "Hold Control+F9 and speak")
    await_window(1)
    for key in (TAB, D, E, TAB, Y):
        gnome.tap(key)
    becomes(lambda: label("Language"), "Language: German")
    wait_for(lambda: gnome.js(f"Main.extensionManager.lookup('{UUID}').stateObj.getSettings().get_string('glossary')"))
    script.hold(CONTROL, F9)
    script.let_go(F9, CONTROL)
    script.finish("")
    assert (script.options["language"], script.options["prompt"]) == ("de", "y")
