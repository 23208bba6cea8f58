"""The worker process: loads the engine and answers one request at a time."""

import os
import pickle
import threading
from queue import SimpleQueue
from typing import Any, BinaryIO

import numpy as np

from quoth.engines.load import load_engine, prepare_engine
from quoth.errors import explain
from quoth.privacy import keep_private
from quoth.recognition import SAMPLE_RATE, Cancellation, Cancelled, Engine, Request
from quoth.worker.messages import HEADER, Signal, pack

Inbox = SimpleQueue[tuple[Any, Cancellation]]


def read_messages(pipe: BinaryIO, inbox: Inbox) -> None:
    """Runs beside the engine, so that a cancel takes effect in mid-pass."""
    latest = Cancellation()
    try:
        while True:
            message = pickle.loads(pipe.read(*HEADER.unpack(pipe.read(HEADER.size))))
            if message is Signal.CANCEL:
                latest.request()
            else:
                latest = Cancellation()
                inbox.put((message, latest))
    finally:
        os._exit(0)  # the daemon has gone


def answer(engine: Engine, request: Request, cancellation: Cancellation) -> object:
    try:
        return engine.transcribe(request, cancellation)
    except Cancelled:
        return Signal.CANCELLED
    except Exception as error:
        return explain(error)


def serve(inbox: Inbox, replies: BinaryIO) -> None:
    order, _ = inbox.get()
    if prepare_engine(order):
        replies.write(pack(Signal.PREPARED))
        return
    engine = load_engine(order)
    if order.engine != "remote":
        warm_up = np.random.default_rng(0).standard_normal(SAMPLE_RATE // 4, np.float32)
        engine.transcribe(Request(warm_up, (0, 0), final=False), Cancellation())
        engine.forget()
    replies.write(pack(engine.info))
    while True:
        replies.flush()
        message, cancellation = inbox.get()
        if message is Signal.FORGET:
            engine.forget()
        else:
            replies.write(pack(answer(engine, message, cancellation)))


def main() -> None:
    keep_private()
    inbox: Inbox = SimpleQueue()
    # Copies of the pipes, so that nothing a library prints or reads can touch them.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    threading.Thread(target=read_messages, args=(requests, inbox), daemon=True).start()
    try:
        serve(inbox, replies)
    except Exception as error:
        replies.write(pack(explain(error)))
    replies.flush()
    os._exit(0)


if __name__ == "__main__":
    main()
