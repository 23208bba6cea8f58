"""Packs the extension, installs it for this user, and checks on it. `python -m quoth_gnome.package` builds the zip."""

import ast
import json
import re
import shutil
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from quoth.errors import QuothError, explain
from quoth.findings import Finding
from quoth.session import is_gnome

SOURCE = Path(__file__).with_name("extension")
_METADATA = json.loads((SOURCE / "metadata.json").read_text())
UUID: str = _METADATA["uuid"]
SCHEMA: str = _METADATA["settings-schema"]

_SHELL = "org.gnome.shell"
_PART = "GNOME extension"


def build_zip(target: Path) -> None:
    """The file for extensions.gnome.org and `gnome-extensions install`, which compile the schema themselves."""
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in _files():
            archive.write(SOURCE / name, name)


def is_supported() -> bool:
    """Whether this machine has a GNOME Shell that can run the extension."""
    return _shell_version() in _METADATA["shell-version"]


def install() -> None:
    """Install or upgrade, and enable. The Shell finds it at the next login."""
    if not is_supported():
        raise QuothError("no_gnome", f"{_unsupported()}; use `quoth desktop` instead.")
    shutil.rmtree(_folder(), ignore_errors=True)
    shutil.copytree(SOURCE, _folder())
    _run("glib-compile-schemas", "--strict", str(_folder() / "schemas"))
    _set_listed("disabled-extensions", False)
    _set_listed("enabled-extensions", True)


def remove() -> None:
    """Disable and delete it. Its preferences are kept."""
    if _folder().exists():
        if shutil.which("gsettings"):
            _set_listed("enabled-extensions", False)
        shutil.rmtree(_folder())


def shortcut() -> str:
    """The installed extension's keys as a person would name them, such as "Super+X"."""
    keys = ast.literal_eval(_run("gsettings", "--schemadir", str(_folder() / "schemas"), "get", SCHEMA, "shortcut"))
    return "+".join(key[0].upper() + key[1:] for key in re.findall(r"\w+", keys))


def findings() -> list[Finding]:
    # Outside a GNOME session nothing depends on the extension.
    in_gnome = is_gnome()
    try:
        if not is_supported():
            return [Finding(_PART, "absent", f"{_unsupported()}.", "Use `quoth desktop`." if in_gnome else "")]
        if problem := next(_problems(in_gnome), None):
            return [Finding(_PART, "failed" if in_gnome else "absent", *problem)]
        return [Finding(_PART, "ok", f"Hold {shortcut()} and speak.")]
    except QuothError as error:
        return [Finding(_PART, "failed", error.message, "Then run `quoth setup`.")]


def _problems(in_gnome: bool) -> Iterator[tuple[str, str]]:
    """Each with its fix. A later one is looked for only if there is no earlier one."""
    folder = _folder()
    if not (folder / "schemas/gschemas.compiled").exists():
        yield "It is not installed.", "Run `quoth setup`."
    if any(not (folder / n).exists() or (folder / n).read_bytes() != (SOURCE / n).read_bytes() for n in _files()):
        yield "It is from another version of Quoth.", "Run `quoth setup`, then log out and in."
    if _run("gsettings", "get", _SHELL, "disable-user-extensions") == "true":
        yield "All extensions are switched off.", f"Run `gsettings set {_SHELL} disable-user-extensions false`."
    if UUID not in _listed("enabled-extensions") or UUID in _listed("disabled-extensions"):
        yield "It is switched off.", "Run `quoth setup`."
    if not shortcut():
        yield "It has no shortcut.", f"Choose one with `gnome-extensions prefs {UUID}`."
    if in_gnome and UUID not in _run("gnome-extensions", "list", "--active").split():
        yield "GNOME Shell is not running it.", f"Log out and in; if that fails, see `gnome-extensions info {UUID}`."


def _files() -> list[Path]:
    return sorted(path.relative_to(SOURCE) for path in SOURCE.rglob("*") if path.is_file())


def _folder() -> Path:
    return platformdirs.user_data_path("gnome-shell") / "extensions" / UUID


def _shell_version() -> str | None:
    found = re.search(r"\d+", _run("gnome-shell", "--version")) if shutil.which("gnome-shell") else None
    return found[0] if found else None


def _unsupported() -> str:
    versions, found = _METADATA["shell-version"], _shell_version() or "none"
    return f"The extension needs GNOME Shell {versions[0]} to {versions[-1]}, and this machine has {found}"


def _listed(key: str) -> list[str]:
    return list(ast.literal_eval(_run("gsettings", "get", _SHELL, key).removeprefix("@as ")))


def _set_listed(key: str, wanted: bool) -> None:
    """`gnome-extensions enable` would refuse an extension that the running Shell has not seen yet."""
    listed = _listed(key)
    if (UUID in listed) == wanted:
        return
    _run("gsettings", "set", _SHELL, key, repr([*listed, UUID] if wanted else [e for e in listed if e != UUID]))
    # With no session bus, gsettings saves nothing and still succeeds.
    if (UUID in _listed(key)) != wanted:
        raise QuothError("gnome_settings", "GNOME's settings could not be saved; run this inside your desktop session.")


def _run(*command: str) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout.strip()
    except FileNotFoundError:
        raise QuothError("gnome_tool", f"{command[0]} is missing; install your distribution's package of it.") from None
    except subprocess.SubprocessError:
        raise QuothError("gnome_tool", f"{command[0]} failed; run this inside your desktop session.") from None


if __name__ == "__main__":
    zip_file = Path(sys.argv[1] if sys.argv[1:] else f"{UUID}.shell-extension.zip")
    try:
        build_zip(zip_file)
    except OSError as error:
        sys.exit(str(explain(error)))
    print(zip_file)
