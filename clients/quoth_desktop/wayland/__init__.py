"""Typing on Wayland compositors."""
