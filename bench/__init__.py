"""Measures Quoth through its public interfaces, beside faster-whisper."""
