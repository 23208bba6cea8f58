"""Transcribes recorded audio as fast as the cores allow, with the same take as live dictation."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice

from quoth.audio.vad import SpeechDetector, VadName
from quoth.dictation.events import Error, Final
from quoth.dictation.take import Take
from quoth.errors import QuothError
from quoth.recognition import SAMPLE_RATE, Cancellation, Engine, Floats

# Segments being encoded while an earlier one is decoded. Token steps wait for memory and the
# encoder for arithmetic, so side by side they finish sooner than in turn.
LANES = 2


def transcribe_recording(
    engine: Engine, take: Take, vad: VadName, audio: Iterable[Floats], on_progress: Callable[[float], None]
) -> Iterator[Final]:
    """The take's finals. `on_progress` is told how many seconds are done."""
    segmenter, cancellation = take.segmenter, Cancellation()
    ahead: deque[Future[None]] = deque()

    def write_oldest() -> Iterator[Final]:
        if job := take.advance():
            ahead.popleft().result()
            take.resolve(job, engine.transcribe(take.request(job), cancellation))
            take.advance()
        for event in take.pop_events():
            if isinstance(event, Error):
                raise QuothError(event.code, event.message)
            if isinstance(event, Final):
                on_progress(event.end)
                yield event

    # Decoding cannot be shared out, as each segment continues the last, so the lanes give way to it.
    with ThreadPoolExecutor(LANES, initializer=os.nice, initargs=(10,)) as lanes:
        try:
            for frame in chain(SpeechDetector(vad, SAMPLE_RATE).all_frames(audio), [None]):
                segmenter.push(*frame) if frame else take.stop()
                for segment in islice(segmenter.closed, len(ahead), None):
                    ahead.append(lanes.submit(engine.anticipate, take.request_for(segment), cancellation))
                while len(ahead) > LANES or (take.stopped and not take.done):
                    yield from write_oldest()
        finally:
            cancellation.request()
