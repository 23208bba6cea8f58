"""Whisper around its network: features, tokens, rules and the decode loop. No I/O."""
