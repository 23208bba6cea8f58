"""What the environment says of the user's desktop."""

import os


def desktop_names() -> list[str]:
    """Such as ["ubuntu", "GNOME"]; empty outside a desktop."""
    return [name for name in os.environ.get("XDG_CURRENT_DESKTOP", "").split(":") if name]


def is_gnome() -> bool:
    return "GNOME" in desktop_names()


def is_wayland() -> bool:
    return bool(os.environ.get("WAYLAND_DISPLAY"))


def is_graphical() -> bool:
    return is_wayland() or bool(os.environ.get("DISPLAY"))
