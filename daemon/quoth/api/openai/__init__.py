"""OpenAI's transcription API, for the clients that people already have."""
