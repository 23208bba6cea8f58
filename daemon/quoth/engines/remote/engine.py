"""A server behind the engine interface, with our own context and gates around it."""

import time
from dataclasses import replace
from typing import Any

from quoth.engines.choice import EngineOrder
from quoth.engines.remote.server import Answer, Segment, Server
from quoth.languages import LANGUAGES, language_of
from quoth.recognition import Cancellation, Confidence, EngineInfo, Phrase, Request, Transcript, Word
from quoth.scripts import letters
from quoth.whisper import gates
from quoth.whisper.seam import opens_with_name

# A server that is slower than this gets no partials, behind which a final would have to wait.
PARTIAL_SECONDS = 1.0
# About 160 and 60 tokens. Servers drop the start of a prompt that is too long, and the glossary is there.
GLOSSARY_BYTES = 500
HISTORY_BYTES = 200

_CODES = {name: code for code, name in LANGUAGES.items()} | {code: code for code in LANGUAGES}


class RemoteEngine:
    def __init__(self, order: EngineOrder) -> None:
        self._server = server = Server(order)
        self._last_seconds = 0.0
        place = f"{'FastFlowLM' if server.is_fastflowlm else 'A server'} at {server.name}."
        self.info = EngineInfo("remote", server.model, "", frozenset(LANGUAGES), place, not server.is_fastflowlm)

    def anticipate(self, request: Request, cancellation: Cancellation) -> None:
        """A server cannot begin without the history."""

    def forget(self) -> None:
        """Nothing is kept."""

    def transcribe(self, request: Request, cancellation: Cancellation) -> Transcript:
        # Servers invent text for noise, and few say that they did, so the VAD must have been sure.
        unsure = not (request.clear_seconds and request.audio.any())
        if unsure or (not request.final and self._last_seconds > PARTIAL_SECONDS):
            return Transcript((), request.presumed_language)
        result = self._ask(request, cancellation)
        if request.languages and result.language not in request.languages:
            request = replace(request, languages=(request.presumed_language,))
            result = self._ask(request, cancellation)
        if request.final and (request.history or request.glossary) and _spoilt_by_prompt(request, result):
            result = self._ask(replace(request, history="", withheld="", glossary=""), cancellation)
        return replace(result, phrases=()) if gates.looping(result.text, request.seconds) else result

    def _ask(self, request: Request, cancellation: Cancellation) -> Transcript:
        glossary = request.glossary.encode()[:GLOSSARY_BYTES].decode(errors="ignore")
        history = (request.history + request.withheld).encode()[-HISTORY_BYTES:].decode(errors="ignore")
        fields: dict[str, Any] = {
            "language": request.languages[0] if len(request.languages) == 1 else None,
            "prompt": f"{glossary} {history.strip()}".strip(),
            "temperature": request.temperature,
            "timestamp_granularities[]": ["segment", "word"] if request.word_times else None,
        }
        began = time.monotonic()
        answer = self._server.transcribe(request.audio, {name: v for name, v in fields.items() if v}, cancellation)
        self._last_seconds = time.monotonic() - began

        phrases = [self._phrase(part, answer) for part in answer.segments or () if not _is_silent(part)]
        unlikely = any(gates.unlikely(each.confidence.log_probability) for each in phrases if each.confidence)
        if not (answer.segments and request.timestamps):
            text = answer.text if len(phrases) == len(answer.segments or ()) else "".join(each.text for each in phrases)
            phrases = [Phrase(text, 0.0, request.seconds)] if text.strip() else []
        text = "".join(each.text for each in phrases).strip()
        return Transcript(
            tuple(phrases),
            fields["language"] or _CODES.get(language_of(answer.language or ""), request.presumed_language),
            trusted=not unlikely and gates.fit_for_context(text),
            opens_with_name=opens_with_name(text, request.glossary, lambda word: word == "I"),
            glossary_cut=glossary != request.glossary,
        )

    def _phrase(self, part: Segment, answer: Answer) -> Phrase:
        words = tuple(Word(w.word, w.start, w.end) for w in answer.words or () if part.start <= w.start < part.end)
        confidence = None
        # FastFlowLM's figures are placeholders.
        if not (self._server.is_fastflowlm or part.avg_logprob is None or part.no_speech_prob is None):
            confidence = Confidence(part.tokens, part.temperature or 0.0, part.avg_logprob, part.no_speech_prob)
        return Phrase(part.text, part.start, part.end, words, confidence)


def _is_silent(part: Segment) -> bool:
    return gates.silent(part.no_speech_prob or 0.0, part.avg_logprob or 0.0)


def _spoilt_by_prompt(request: Request, result: Transcript) -> bool:
    """A prompt can be echoed, looped on or translated into, and can hide speech that repeats it."""
    heard, prompt = (letters(text).replace(" ", "") for text in (result.text, request.glossary + request.history))
    other_language = bool(request.history) and request.history_language not in (None, result.language)
    return heard in prompt or other_language or gates.looping(result.text, request.seconds)
