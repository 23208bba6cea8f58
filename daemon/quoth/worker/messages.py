"""What passes over the pipes between the daemon and its worker, as length-prefixed pickles."""

import pickle
import struct
from enum import Enum, auto

HEADER = struct.Struct("<I")


class Signal(Enum):
    CANCEL = auto()  # to the worker: abandon the latest request
    FORGET = auto()  # to the worker: drop all that is kept about earlier requests
    CANCELLED = auto()  # from the worker, in place of a transcript
    ALIVE = auto()  # from the worker, while it is getting on with a request
    PREPARED = auto()  # from the worker as it exits, which returns the memory that preparing took


def pack(message: object) -> bytes:
    body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return HEADER.pack(len(body)) + body
