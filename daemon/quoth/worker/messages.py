"""What passes between the daemon and its worker, beside requests and their results."""

from enum import Enum, auto


class Signal(Enum):
    CANCEL = auto()  # to the worker: abandon the latest request
    FORGET = auto()  # to the worker: drop all that is kept about earlier requests
    CANCELLED = auto()  # from the worker, in place of a transcript
    ALIVE = auto()  # from the worker, while it is getting on with a request
    PREPARED = auto()  # from the worker as it exits, which returns the memory that preparing took
