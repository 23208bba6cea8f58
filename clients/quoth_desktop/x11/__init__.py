"""The hotkey, focus and typing on X11."""
