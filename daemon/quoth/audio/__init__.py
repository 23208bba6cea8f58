"""Sound coming in: microphone, files, resampling and voice activity."""
