"""Push-to-talk for desktops other than GNOME."""
