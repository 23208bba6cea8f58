"""The arithmetic behind the engine interface, and the model files it needs."""
