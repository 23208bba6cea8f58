"""The GNOME Shell extension, and what packs and installs it."""
