"""Live text from the running Quoth, for Python programs."""

from quoth.dictation.events import Done, Error, Event, Final, Level, Listening, Partial
from quoth.errors import QuothError
from quoth_client.client import Client, Options

__all__ = ["Client", "Done", "Error", "Event", "Final", "Level", "Listening", "Options", "Partial", "QuothError"]
