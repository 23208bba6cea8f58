"""The worker process: loads the engine and answers one request at a time."""

import os
import threading
import time
from queue import SimpleQueue
from typing import Any

import numpy as np

from quoth.engines.load import load_engine, prepare_engine
from quoth.errors import explain
from quoth.pipes import Parent
from quoth.recognition import SAMPLE_RATE, Cancellation, Cancelled, Engine, Request
from quoth.worker.messages import Signal

HEARTBEAT_SECONDS = 1.0
# Longer than the largest model's whole window takes on a slow machine.
STUCK_SECONDS = 120.0

Inbox = SimpleQueue[tuple[Any, Cancellation]]


def read_messages(parent: Parent, inbox: Inbox) -> None:
    """Runs beside the engine, so that a cancel takes effect in mid-pass."""
    latest = Cancellation()
    for message in parent.messages():
        if message is Signal.CANCEL:
            latest.request()
        else:
            latest = Cancellation()
            inbox.put((message, latest))


def answer(engine: Engine, request: Request, cancellation: Cancellation) -> object:
    try:
        return engine.transcribe(request, cancellation)
    except Cancelled:
        return Signal.CANCELLED
    except Exception as error:
        return explain(error)


class Replies:
    def __init__(self, parent: Parent) -> None:
        self._parent = parent
        self._changed = threading.Condition()
        self._working_on: Cancellation | None = None
        threading.Thread(target=self._report_life, daemon=True).start()

    def begin(self, cancellation: Cancellation) -> None:
        with self._changed:
            self._working_on = cancellation
            self._changed.notify()

    def send(self, message: object) -> None:
        with self._changed:
            self._working_on = None
            self._parent.send(message)

    def _report_life(self) -> None:
        """Falls silent if the process is frozen, or if the engine is stuck in one piece of its work."""
        with self._changed:
            while True:
                if self._changed.wait(HEARTBEAT_SECONDS if self._working_on else None):
                    continue  # a request has only just begun
                if self._working_on and time.monotonic() - self._working_on.checked_at < STUCK_SECONDS:
                    self._parent.send(Signal.ALIVE)


def serve(inbox: Inbox, replies: Replies) -> None:
    order, _ = inbox.get()
    if prepare_engine(order):
        replies.send(Signal.PREPARED)
        return
    engine = load_engine(order)
    if order.engine != "remote":
        warm_up = np.random.default_rng(0).standard_normal(SAMPLE_RATE // 4, np.float32)
        engine.transcribe(Request(warm_up, (0, 0), final=False), Cancellation())
        engine.forget()
    replies.send(info := engine.info)
    while True:
        message, cancellation = inbox.get()
        if message is Signal.FORGET:
            engine.forget()
            continue
        replies.begin(cancellation)
        result = answer(engine, message, cancellation)
        if engine.info != info:
            replies.send(info := engine.info)
        replies.send(result)


def main() -> None:
    inbox: Inbox = SimpleQueue()
    replies = Replies(parent := Parent())
    threading.Thread(target=read_messages, args=(parent, inbox), daemon=True).start()
    try:
        serve(inbox, replies)
    except Exception as error:
        replies.send(explain(error))
    os._exit(0)


if __name__ == "__main__":
    main()
