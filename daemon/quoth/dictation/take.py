"""One dictation from start to stop: audio and engine results go in, jobs and events come out."""

from dataclasses import dataclass, field, replace
from enum import IntEnum

from quoth.dictation.context import Context
from quoth.dictation.defaults import Defaults
from quoth.dictation.events import Done, Error, Event, Final, Partial, Passage
from quoth.dictation.options import TakeOptions
from quoth.dictation.segmenter import Segment, Segmenter
from quoth.dictation.stable import StableText
from quoth.dictation.writer import Writer
from quoth.errors import QuothError
from quoth.recognition import Phrase, Request, Transcript

# With its pre-roll, a segment of this length holds about one word.
FIRST_PARTIAL_FRAMES = 22
PARTIAL_STEP_FRAMES = 10

_NOTHING = Phrase("", 0.0, 30.0)


class Urgency(IntEnum):
    FINAL = 0
    # The speech has paused. If the take stops now this result is the final, and else it is a partial.
    EARLY_FINAL = 1
    PARTIAL = 2
    # A final that nobody is waiting to go on speaking after.
    BACKGROUND = 3


@dataclass(frozen=True)
class Recording:
    """How to transcribe audio that is not live. It gets no partials and no spoken commands."""

    timestamps: bool = False
    word_times: bool = False
    temperature: float = 0.0


@dataclass(frozen=True)
class Job:
    """A pass that a take wants. Equal jobs have equal results, however urgent each is."""

    take: int
    segment: int
    frames: int
    final: bool
    urgency: Urgency = field(compare=False)


class Take:
    """Takes that share a context must run one after another: call `advance` on the oldest only."""

    def __init__(
        self,
        number: int,
        options: TakeOptions,
        defaults: Defaults,
        context: Context,
        recording: Recording | None = None,
    ) -> None:
        self.number = number
        self.segmenter = Segmenter(options.mode == "continuous")
        self.languages = defaults.languages_for(options)
        self.stopped = False
        self.done = False
        self._before = options.before
        self._glossary = defaults.glossary if options.prompt is None else options.prompt
        self._likely_language = defaults.likely_language
        self._recording = recording
        self._context = context
        self._writer = Writer(context, replace(defaults, commands={}) if recording else defaults, options.after)
        self._events: list[Event] = []
        self._glossary_reported = False
        self._last_final: Final | None = None
        # Both are about the oldest segment that has no final yet.
        self._result: tuple[Job, Transcript] | None = None
        self._shown: StableText | None = None

    def stop(self) -> None:
        self.segmenter.close()
        self.stopped = True

    def cancel(self) -> None:
        """Discard all that is not final. It need not wait for older takes."""
        if self.done:
            return
        self.stop()
        if self._shown and (segment := self._current):
            language = self._context.language or self._likely_language
            self._emit_final(segment.number, language, segment.place(_NOTHING))
        self.segmenter.closed.clear()
        self._finish()

    def emit(self, event: Event) -> None:
        if not self.done:
            self._events.append(event)

    def report(self, error: QuothError) -> None:
        self.emit(Error(self.number, error.code, error.message))

    def pop_events(self) -> list[Event]:
        events, self._events = self._events, []
        return events

    def advance(self) -> Job | None:
        """Emit what is ready, and say what the engine should do next."""
        if self.done:
            return None
        if self._before is not None:
            self._context.replace(self._before)
            self._before = None
        if self.segmenter.closed and self._result and self._result[0] == self._wanted():
            self._write_finals(self.segmenter.closed.popleft(), self._result[1])
        if self.stopped and not self.segmenter.closed:
            if (last := self._last_final) and (owed := self._writer.finish()):
                self._emit_final(self.segmenter.count, last.language, Phrase(owed, last.end, last.end))
            self._finish()
        return self._wanted()

    def request(self, job: Job) -> Request:
        """The engine's input for the job that `advance` has just returned."""
        assert self._current
        return self.request_for(self._current, job.final)

    def request_for(self, segment: Segment, final: bool = True) -> Request:
        context = self._context
        return Request(
            segment.audio(),
            key=(self.number, segment.number),
            final=final,
            languages=self.languages,
            likely_language=context.language or self._likely_language,
            glossary=self._glossary,
            history=context.history,
            history_language=context.history_language,
            withheld=self._writer.withheld,
            speech=segment.speech(),
            growing=not self._recording,
            **vars(self._recording or Recording()),
        )

    def cares_about(self, job: Job) -> bool:
        return (segment := self._current) is not None and segment.number == job.segment

    def resolve(self, job: Job, transcript: Transcript) -> None:
        if not self.cares_about(job):
            return
        self._result = job, transcript
        if transcript.glossary_cut and not self._glossary_reported:
            self._glossary_reported = True
            message = "The prompt or glossary is longer than the model can read, so its end was left out; shorten it."
            self.report(QuothError("prompt_too_long", message))
        if not self.segmenter.closed and (text := self._writer.preview(transcript.text, transcript)):
            self._shown = self._shown or StableText()
            self._events.append(Partial(self.number, job.segment, *self._shown.update(text)))

    def fail(self, job: Job, error: QuothError) -> None:
        """The engine could not do `job`. Only a final is missed, and the segments after it go on."""
        if not self.cares_about(job):
            return
        if job.final:
            self.report(error)
        self._result = job, Transcript((), self._context.language or self._likely_language)

    @property
    def _current(self) -> Segment | None:
        return self.segmenter.closed[0] if self.segmenter.closed else self.segmenter.open

    def _wanted(self) -> Job | None:
        segment = self._current
        if segment is None:
            return None
        frames = len(segment.frames)
        if self.segmenter.closed:
            return Job(
                self.number, segment.number, frames, True, Urgency.BACKGROUND if self._recording else Urgency.FINAL
            )
        if self._recording:
            return None
        last = self._result[0] if self._result else None
        if self.segmenter.paused:
            early = Job(self.number, segment.number, frames, True, Urgency.EARLY_FINAL)
            return None if early == last else early
        due = last.frames + PARTIAL_STEP_FRAMES if last else FIRST_PARTIAL_FRAMES
        return Job(self.number, segment.number, frames, False, Urgency.PARTIAL) if frames >= due else None

    def _write_finals(self, segment: Segment, transcript: Transcript) -> None:
        """One final, or with timestamps one for each phrase."""
        phrases = transcript.phrases or (_NOTHING,)
        for index, phrase in enumerate(phrases):
            is_last = index == len(phrases) - 1
            text = self._writer.write(phrase.text, transcript, segment.cut and is_last)
            # Within a segment the model has heard what came before, and its capitals stand.
            transcript = replace(transcript, opens_with_name=True, seam=None)
            if is_last and self.stopped and not self.segmenter.closed:
                text += self._writer.finish()
            if text or self._shown:
                self._emit_final(segment.number, transcript.language, replace(segment.place(phrase), text=text))
        self._result = self._shown = None

    def _emit_final(self, segment: int, language: str, phrase: Phrase) -> None:
        fields = self.number, segment, phrase.text, language, round(phrase.start, 3), round(phrase.end, 3)
        self._last_final = Passage(*fields, phrase) if self._recording else Final(*fields)
        self._events.append(self._last_final)

    def _finish(self) -> None:
        self.done = True
        self._events.append(Done(self.number, self._writer.text))
