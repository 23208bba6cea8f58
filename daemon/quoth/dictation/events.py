"""What a take reports. Each transport derives its messages from these classes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # clients use these classes, and need no numpy
    from quoth.recognition import Phrase


@dataclass(frozen=True, repr=False)
class Event:
    take: int


@dataclass(frozen=True, repr=False)
class Listening(Event):
    pass


@dataclass(frozen=True, repr=False)
class Level(Event):
    level: float


@dataclass(frozen=True, repr=False)
class Partial(Event):
    segment: int
    stable: str
    tentative: str


@dataclass(frozen=True, repr=False)
class Final(Event):
    segment: int
    text: str
    language: str
    start: float
    end: float


@dataclass(frozen=True, repr=False)
class Passage(Final):
    """A final of a recording, with all that the engine knows about it. It is never sent as an event."""

    phrase: "Phrase"


@dataclass(frozen=True, repr=False)
class Done(Event):
    text: str


@dataclass(frozen=True)
class Error(Event):
    code: str
    message: str


EVENTS: tuple[type[Event], ...] = (Listening, Level, Partial, Final, Done, Error)
