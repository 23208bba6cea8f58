"""The engine's process, and the task that feeds and restarts it."""
