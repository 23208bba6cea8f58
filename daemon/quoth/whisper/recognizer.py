"""Whisper as an engine: language, prompt, fallback and gates around the decode loop."""

from dataclasses import dataclass, field, replace

import regex

from quoth.recognition import SAMPLE_RATE, Cancellation, EngineInfo, Phrase, Request, Transcript
from quoth.whisper.decoding import Decoded, Task, decode
from quoth.whisper.language import detect_language
from quoth.whisper.network import Decoder, Effort, Network, Window
from quoth.whisper.phrases import read_phrases
from quoth.whisper.prompt import build_prompt
from quoth.whisper.tokenizer import Tokenizer

FALLBACK_TEMPERATURES = (0.2, 0.6, 1.0)
# Each costs memory in proportion to its audio; a segment that was dropped is encoded again.
KEPT_SEGMENTS = 2


@dataclass(repr=False)
class _Segment:
    """What one pass over a segment leaves for the next."""

    window: Window
    decoder: Decoder
    language: str | None = None
    draft: list[int] = field(default_factory=list)
    # The prompt's states hardly depend on the audio, so they are computed once per segment.
    fed_prompt: list[int] = field(default_factory=list)


class WhisperEngine:
    def __init__(self, network: Network, tokenizer: Tokenizer, info: EngineInfo) -> None:
        self.info = info
        self._network = network
        self._tokenizer = tokenizer
        self._segments: dict[tuple[int, int], _Segment] = {}
        self._anticipated: dict[tuple[int, int] | None, _Segment] = {}

    def forget(self) -> None:
        self._segments.clear()
        self._anticipated.clear()

    def anticipate(self, request: Request, cancellation: Cancellation) -> None:
        window = self._network.window(growing=False)
        segment = _Segment(window, window.decoder())
        self._hear(segment, request, cancellation)
        self._anticipated[request.key] = segment

    def transcribe(self, request: Request, cancellation: Cancellation) -> Transcript:
        self.info.check_languages(request.languages)
        if not request.audio.any():
            return Transcript((), next(iter(request.languages), request.likely_language or "en"))

        segment = self._anticipated.pop(request.key, None) or self._segment(request.key)
        language = self._hear(segment, request, cancellation)
        if request.history_language not in (None, language):
            request = replace(request, history="")  # it would make Whisper translate
        prompt = build_prompt(self._tokenizer, request.glossary, request.history, language)
        seconds = len(request.audio) / SAMPLE_RATE
        task = Task(prompt.tokens, language, seconds, request.timestamps, draft=segment.draft)
        decoded = self._decode(segment, task, cancellation)
        segment.draft = [] if decoded.looping else decoded.tokens

        if request.final:
            if (decoded.looping or decoded.cut_short) and not decoded.silent:
                # These are the ways in which a shortcut fails, so take none.
                segment.window.encode(request.audio, Effort.WINDOW, cancellation)
                decoded = self._decode(segment, replace(task, draft=segment.draft), cancellation)
            if not (decoded.ended or decoded.looping or task.timestamps):
                # More text than the decoder has room for: only timestamps can say where it got to.
                task = replace(task, timestamps=True, draft=())
                decoded = self._decode(segment, task, cancellation)
            decoded = self._fall_back(segment, request, task, decoded, cancellation)
        if decoded.silent or (decoded.looping and not request.final):
            return Transcript((), language, glossary_cut=prompt.glossary_cut)

        phrases, resume_at = read_phrases(self._tokenizer, decoded, seconds)
        if resume_at and request.final:
            phrases += self._rest(request, language, phrases, resume_at, cancellation)
        text = "".join(phrase.text for phrase in phrases)
        if phrases and not request.timestamps:
            phrases = [Phrase(text, 0.0, seconds)]
        trusted = not (decoded.repetitive or decoded.unlikely)
        return Transcript(tuple(phrases), language, trusted, self._opens_with_name(text, request), prompt.glossary_cut)

    def _segment(self, key: tuple[int, int] | None) -> _Segment:
        segment = self._segments.pop(key, None) if key else None
        if segment is None:
            window = self._network.window(growing=key is not None)
            segment = _Segment(window, window.decoder())
        if key:
            # A take's next segment means that its last one is finished.
            others = [item for item in self._segments.items() if item[0][0] != key[0]]
            self._segments = dict([*others, (key, segment)][-KEPT_SEGMENTS:])
        return segment

    def _hear(self, segment: _Segment, request: Request, cancellation: Cancellation) -> str:
        """Encode the audio with the effort that its language needs, and return that language."""

        def encode_for(language: str | None) -> None:
            effort = self._network.final_effort(language) if request.final and language else Effort.RECENT
            segment.window.encode(request.audio, effort, cancellation)

        encode_for(request.languages[0] if len(request.languages) == 1 else segment.language)
        segment.language = detect_language(segment.window, self._tokenizer, request, cancellation)
        encode_for(segment.language)
        return segment.language

    def _decode(self, segment: _Segment, task: Task, cancellation: Cancellation) -> Decoded:
        fed, segment.fed_prompt = segment.fed_prompt == task.prompt, []
        if fed:
            segment.fed_prompt = list(task.prompt)  # stays valid even if this pass is cancelled
        decoded = decode(segment.decoder, self._tokenizer, replace(task, prompt_fed=fed), cancellation)
        segment.fed_prompt = list(task.prompt)
        return decoded

    def _fall_back(
        self, segment: _Segment, request: Request, task: Task, greedy: Decoded, cancellation: Cancellation
    ) -> Decoded:
        """Try again, warmer and without the history, while the result fails a gate."""
        attempts = [greedy]
        for temperature in FALLBACK_TEMPERATURES:
            last = attempts[-1]
            if last.silent or not (last.looping or last.unlikely):
                break
            prompt = build_prompt(self._tokenizer, request.glossary, "", task.language).tokens
            warmer = replace(task, prompt=prompt, temperature=temperature, draft=())
            attempts.append(self._decode(segment, warmer, cancellation))
        return max(attempts, key=lambda attempt: (not attempt.looping, attempt.log_probability))

    def _rest(
        self, request: Request, language: str, phrases: list[Phrase], start: float, cancellation: Cancellation
    ) -> list[Phrase]:
        """The phrases in the audio after `start` seconds."""
        rest = replace(
            request,
            audio=request.audio[round(start * SAMPLE_RATE) :],
            key=None,
            languages=(language,),
            history=request.history + "".join(phrase.text for phrase in phrases),
        )
        found = self.transcribe(rest, cancellation).phrases
        return [Phrase(phrase.text, start + phrase.start, start + phrase.end) for phrase in found]

    def _opens_with_name(self, text: str, request: Request) -> bool:
        first = regex.match(r"\W*(\p{Lu}\w*)", text)
        if not first:
            return False
        word = first[1]
        # A glossary of whole sentences capitalises ordinary words too, but only after a full stop.
        listed = regex.search(rf"(?<![.!?]\s+)\b{word}\b(?<!^\w+(?= \p{{Ll}}))", request.glossary)
        return bool(listed) or word[1:] != word[1:].lower() or self._tokenizer.is_name(word)
