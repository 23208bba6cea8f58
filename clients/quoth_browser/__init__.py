"""The browser page, and what opens it."""
