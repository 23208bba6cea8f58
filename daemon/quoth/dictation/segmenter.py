"""Gathers speech into segments, and leaves out the silence."""

from collections import deque
from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np

from quoth.recognition import FRAME, SAMPLE_RATE, Floats, Phrase, Word

# Speech begins with two likely frames in a row, which a click is too short for, and lasts while
# it stays at all plausible: a wrong yes costs some time, and a wrong no costs words.
ONSET = 0.3
OFFSET = 0.15
PRE_ROLL_SECONDS = 0.4
TAIL_FRAMES = 3

# The pause after which a continuous take gives a final.
SENTENCE_PAUSE = 0.6
# A held take is cut at a pause once its segment is long. A take that has been cut is known to
# be a long one, and is then cut sooner: short segments keep the last final quick.
HELD_PAUSE = 0.25
FIRST_HELD_SECONDS = 20.0
LATER_HELD_SECONDS = 8.0
# Unbroken speech is cut at its quietest moment within this many frames of the limit. The limit is
# under Whisper's 30 s because a segment's memory and each of its passes grow with its length.
MAX_SEGMENT_SAMPLES = 24 * SAMPLE_RATE
CUT_SEARCH_FRAMES = 250
CUT_WIDTH_FRAMES = 5


@dataclass(frozen=True, repr=False)
class Frame:
    start: int  # in samples since the take began
    samples: Floats
    speech: float

    @property
    def end(self) -> int:
        return self.start + len(self.samples)


@dataclass(repr=False, eq=False)
class Segment:
    number: int
    frames: list[Frame] = field(default_factory=list)
    # Cut for its length, so its sentence may go on in the next one.
    cut: bool = False

    def audio(self) -> Floats:
        return np.concatenate([frame.samples for frame in self.frames])

    def speech(self) -> Floats:
        return np.array([frame.speech for frame in self.frames], np.float32)

    def place(self, phrase: Phrase) -> Phrase:
        """In the take's time. An engine gives each pause to a word beside it, and the VAD takes it away again."""
        return replace(phrase, words=tuple(map(self._without_pauses, phrase.words))).retimed(self.take_time)

    def _without_pauses(self, word: Word) -> Word:
        per_second = SAMPLE_RATE / FRAME
        indices = range(round(word.start * per_second), min(round(word.end * per_second), len(self.frames)))
        runs = [list(run) for spoken, run in groupby(indices, lambda i: self.frames[i].speech >= ONSET) if spoken]
        if not (longest := max(runs, key=len, default=None)):
            return word
        return Word(word.text, max(word.start, longest[0] / per_second), min(word.end, (longest[-1] + 1) / per_second))

    def take_time(self, seconds: float) -> float:
        """The time in the take of a moment in `audio`, from which long pauses are missing."""
        sample = round(seconds * SAMPLE_RATE)
        index = min(max(sample - 1, 0) // FRAME, len(self.frames) - 1)
        frame = self.frames[index]
        return min(frame.start + sample - index * FRAME, frame.end) / SAMPLE_RATE


class Segmenter:
    def __init__(self, continuous: bool, strictness: float = 0.5, pre_roll_seconds: float = PRE_ROLL_SECONDS) -> None:
        """`strictness`, from 0 to 1, scales how sure the VAD must be."""
        self._onset, self._offset = 2 * strictness * ONSET, 2 * strictness * OFFSET
        self.continuous = continuous
        self.open: Segment | None = None
        self.closed: deque[Segment] = deque()
        self.count = 0
        self.position = 0
        self._speaking = False
        self._quiet_frames = 0
        self._pre_roll: deque[Frame] = deque(maxlen=max(int(pre_roll_seconds * SAMPLE_RATE) // FRAME, 1))

    @property
    def quiet_seconds(self) -> float:
        return self._quiet_frames * FRAME / SAMPLE_RATE

    @property
    def paused(self) -> bool:
        """The open segment will stay as it is unless speech resumes."""
        return self.open is None or self._quiet_frames >= TAIL_FRAMES

    @property
    def silent(self) -> bool:
        """Speech is neither going on nor, as far as can be told, just beginning."""
        return self.paused and not self._stirring

    @property
    def _stirring(self) -> bool:
        return bool(self._pre_roll) and self._pre_roll[-1].speech >= self._onset

    def push(self, samples: Floats, speech: float) -> None:
        frame = Frame(self.position, samples, speech)
        self.position = frame.end
        onset = speech >= self._onset and not self.silent
        self._speaking = onset or (self._speaking and speech >= self._offset)
        if self._speaking or not self.paused:
            for kept in (*self._pre_roll, frame):
                self._keep(kept)
            self._pre_roll.clear()
        else:
            self._pre_roll.append(frame)
        self._quiet_frames = 0 if self._speaking else self._quiet_frames + 1

        if self.continuous:
            if self.quiet_seconds >= SENTENCE_PAUSE:
                self.close()
        elif self.open and self.quiet_seconds >= HELD_PAUSE:
            seconds = (self.position - self.open.frames[0].start) / SAMPLE_RATE
            if seconds >= (LATER_HELD_SECONDS if self.open.number else FIRST_HELD_SECONDS):
                self.close(cut=True)

    def close(self, cut: bool = False) -> None:
        if self.open:
            self.open.cut = cut
            self.closed.append(self.open)
            self.open = None

    @property
    def waiting_seconds(self) -> float:
        return sum(len(segment.frames) for segment in self.closed) * FRAME / SAMPLE_RATE

    def merge_waiting(self) -> None:
        """Join the two newest closed segments if both are still waiting: one pass costs less than two."""
        if len(self.closed) > 2:
            earlier, later = self.closed[-2], self.closed[-1]
            if later.frames[-1].end - earlier.frames[0].start <= MAX_SEGMENT_SAMPLES:
                earlier.frames += later.frames
                earlier.cut = self.closed.pop().cut

    def _keep(self, frame: Frame) -> None:
        carried: list[Frame] = []
        if self.open and frame.end - self.open.frames[0].start > MAX_SEGMENT_SAMPLES:
            frames = self.open.frames
            best = _best_pause(frames)
            self.open.frames, carried = frames[:best], frames[best:]
            self.close(cut=True)
        if self.open is None:
            self.open = Segment(self.count, carried)
            self.count += 1
        self.open.frames.append(frame)


def _best_pause(frames: list[Frame]) -> int:
    """The index of the frame in the middle of the quietest, least speech-like stretch near the end."""
    first = max(len(frames) - CUT_SEARCH_FRAMES, 0)
    costs = [float(frame.samples.std()) * (0.5 + frame.speech) for frame in frames[first:]]
    stretches = np.convolve(costs, np.ones(CUT_WIDTH_FRAMES), "valid")
    latest_best = len(stretches) - 1 - int(stretches[::-1].argmin())
    return first + latest_best + CUT_WIDTH_FRAMES // 2 + 1
