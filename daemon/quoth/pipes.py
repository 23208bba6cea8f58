"""How the daemon and its child processes talk: length-prefixed pickles, over standard input and output."""

import os
import pickle
import struct
from collections.abc import Iterator
from typing import Any

from quoth.privacy import keep_private

HEADER = struct.Struct("<I")


def pack(message: object) -> bytes:
    body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return HEADER.pack(len(body)) + body


class Parent:
    """A child's end. It uses copies of the pipes, so that nothing a library prints or reads can touch them."""

    def __init__(self) -> None:
        keep_private()
        self._incoming, self._outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)

    def send(self, message: object) -> None:
        self._outgoing.write(pack(message))
        self._outgoing.flush()

    def messages(self) -> Iterator[Any]:
        """The process ends when the daemon has gone."""
        try:
            while True:
                yield pickle.loads(self._incoming.read(*HEADER.unpack(self._incoming.read(HEADER.size))))
        finally:
            os._exit(0)
