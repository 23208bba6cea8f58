"""What KWin needs in place of the protocols that other compositors offer."""
