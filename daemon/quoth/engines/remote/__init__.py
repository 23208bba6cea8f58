"""Whisper on another program or machine, behind OpenAI's transcription API."""
