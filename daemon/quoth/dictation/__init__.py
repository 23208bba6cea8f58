"""What a take is and does. No I/O; time is counted in samples."""
