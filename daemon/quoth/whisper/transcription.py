"""One request from audio to transcript: language, prompt, fallback and gates around the decode loop."""

from dataclasses import replace

import regex

from quoth.recognition import Cancellation, Phrase, Request, Transcript
from quoth.scripts import letters
from quoth.whisper import gates
from quoth.whisper.alignment import time_words
from quoth.whisper.bias import Bias
from quoth.whisper.coverage import SKIPPED_LETTERS, cut_beside_skipped, hear_in_halves
from quoth.whisper.decoding import Decoded, Task, decode
from quoth.whisper.language import Rival, detect_language, rival_fits_better
from quoth.whisper.network import Effort, Network
from quoth.whisper.phrases import read_phrases
from quoth.whisper.prompt import build_prompt
from quoth.whisper.seam import judge_seam, opening_words, opens_with_name
from quoth.whisper.tokenizer import Tokenizer
from quoth.whisper.voice import CLEAR_SECONDS, is_noise

FALLBACK_TEMPERATURES = (0.2, 0.6, 1.0)
# How a segment starts without a prompt shows whether the prompt makes Whisper skip something.
OPENING_TOKENS = 3
# With this much audio, more of it no longer changes how a segment starts.
OPENING_SECONDS = 2.5
# How often in a row a segment may be cut in two to find speech that was left out.
MAX_HALVINGS = 3

_UNFINISHED = regex.compile(r"[\w,;:] *\Z")


class Memory:
    """What one pass over a segment leaves for the next."""

    def __init__(self, network: Network, growing: bool) -> None:
        self.window = network.window(growing)
        self.decoder = self.window.decoder()
        self.language = ""
        self.rival: Rival | None = None
        self.detected_on = (0, Effort.RECENT)  # samples, and how they were encoded
        self.draft: list[int] = []
        # The prompt's states hardly depend on the audio, so they are computed once per segment.
        self.fed_prompt: list[int] = []
        self.opening: list[int] = []
        self.opening_settled = False
        self.seams: dict[str, tuple[str, bool]] = {}  # by the words that they come before

    @property
    def possible_languages(self) -> list[str]:
        return [self.language, self.rival.language] if self.rival else [self.language]


class Transcription:
    def __init__(
        self,
        network: Network,
        tokenizer: Tokenizer,
        memory: Memory,
        request: Request,
        cancellation: Cancellation,
        depth: int = 0,
    ) -> None:
        """`depth` counts the larger pieces of audio that this is a part of."""
        self._depth = depth
        self._network = network
        self._tokenizer = tokenizer
        self._memory = memory
        self._request = request
        self._cancellation = cancellation
        self._seconds = request.seconds

    def run(self) -> Transcript:
        request, tokenizer = self._request, self._tokenizer
        if not request.audio.any():
            return Transcript((), request.presumed_language)

        language = self.hear()
        # Whisper may have had a reason to leave a part out, whatever the VAD thinks of it.
        clear, decoder = request.clear_seconds, self._memory.window.decoder()
        if (clear < CLEAR_SECONDS or self._depth) and is_noise(decoder, tokenizer, language, clear, self._cancellation):
            return Transcript((), request.presumed_language)
        # History in another language would make Whisper translate.
        history = request.history if request.history_language in (None, language) else ""
        opening = letters(self.opening(language)) if history or request.glossary else ""
        # Whisper would skip speech that starts like something in the history, as already written.
        shown = history + request.withheld if history and opening not in letters(history) else ""
        prompt = build_prompt(tokenizer, request.glossary, shown, language)
        task = Task(
            prompt.tokens, language, self._seconds, request.timestamps, request.final, temperature=request.temperature
        )
        task = replace(task, bias=Bias.towards(tokenizer, request.glossary))
        decoded = self._decode(task)
        if request.final and self._changes_language(decoded):
            return self.run()
        if request.final:
            task, decoded = self._from_the_start(task, decoded, opening)
            decoded = self._make_sure(task, decoded)
        if decoded.silent or (decoded.looping and not request.final):
            return Transcript((), language, glossary_cut=prompt.glossary_cut)

        phrases, resume_at = read_phrases(tokenizer, decoded, self._seconds)
        if phrases and request.word_times:
            phrases = self._with_word_times(language, phrases, resume_at or self._seconds)
        if resume_at and request.final:
            so_far = shown + "".join(phrase.text for phrase in phrases)
            rest = replace(request, languages=(language,), history=so_far, history_language=None, withheld="")
            phrases += self._part(rest.part(resume_at, self._seconds), resume_at).phrases
        text = "".join(phrase.text for phrase in phrases).strip()
        trusted = not decoded.unlikely and gates.fit_for_context(text)
        seam, is_name = self._seam(language, history, text)
        result = Transcript(tuple(phrases), language, trusted, is_name, seam, prompt.glossary_cut)
        if request.final and not resume_at:
            result = self._complete(result, decoded)
        if result.phrases and not request.timestamps:
            joined = Phrase("".join(phrase.text for phrase in result.phrases), 0.0, self._seconds)
            return replace(result, phrases=(joined,))
        return result

    def hear(self) -> str:
        """Encode the audio with the effort that its language needs, and return that language."""
        request, memory = self._request, self._memory

        def needed(*languages: str) -> Effort:
            return max(map(self._network.final_effort, languages)) if request.final else Effort.RECENT

        # Until the language is known, the least effort that any needs is enough to find it.
        effort = min(map(needed, request.languages or ("en",)))
        if memory.language:
            effort = needed(*memory.possible_languages)
        while True:
            memory.window.encode(request.audio, effort, self._cancellation)
            if memory.detected_on[0] != len(request.audio) or memory.detected_on[1] < effort:
                found = detect_language(memory.window, self._tokenizer, request, self._cancellation)
                (memory.language, memory.rival), memory.detected_on = found, (len(request.audio), effort)
            # A shortcut may not settle a doubt against a language for which it is not good enough.
            if effort >= (effort := needed(*memory.possible_languages)):
                return memory.language

    def opening(self, language: str) -> str:
        """How the audio starts, heard without a prompt."""
        memory = self._memory
        if not memory.opening_settled:
            task = Task([], language, self._seconds, draft=memory.opening, limit=OPENING_TOKENS)
            memory.opening = decode(memory.window.decoder(), self._tokenizer, task, self._cancellation).tokens
            memory.opening_settled = self._seconds >= OPENING_SECONDS
        return self._tokenizer.decode(memory.opening)

    def _changes_language(self, decoded: Decoded) -> bool:
        memory = self._memory
        if not (rival := memory.rival):
            return False
        task = Task([], rival.language, self._seconds)
        if not rival_fits_better(rival, decoded, lambda: self._decode(task)):
            return False
        memory.language, memory.rival, memory.opening_settled = rival.language, None, False
        return True

    def _decode(self, task: Task) -> Decoded:
        memory = self._memory
        if memory.fed_prompt != task.prompt:
            memory.fed_prompt = []  # this pass may be cancelled after overwriting it
        draft = () if task.temperature else memory.draft or memory.opening
        task = replace(task, draft=draft, prompt_fed=bool(memory.fed_prompt))
        decoded = decode(memory.decoder, self._tokenizer, task, self._cancellation)
        memory.fed_prompt = list(task.prompt)
        if not task.temperature:
            memory.draft = [] if decoded.looping else decoded.tokens
        return decoded

    def _from_the_start(self, task: Task, decoded: Decoded, opening: str) -> tuple[Task, Decoded]:
        """A prompt can make Whisper jump to a later sentence. If it seems to have, try with less prompt."""
        for prompt in (self._glossary_only(task.language), []):
            if len(prompt) < len(task.prompt) and not self._spelt(decoded).startswith(opening):
                plainer = replace(task, prompt=prompt)
                other = self._decode(plainer)
                gained = len(self._spelt(other)) - len(self._spelt(decoded))
                if gained >= SKIPPED_LETTERS and not (other.repetitive or other.unlikely):
                    task, decoded = plainer, other
        return task, decoded

    def _spelt(self, decoded: Decoded) -> str:
        return letters(self._tokenizer.decode(decoded.tokens))

    def _glossary_only(self, language: str) -> list[int]:
        return build_prompt(self._tokenizer, self._request.glossary, "", language).tokens

    def _make_sure(self, task: Task, decoded: Decoded) -> Decoded:
        """Try again in ever costlier ways while the result fails a gate."""
        if decoded.looping and not decoded.silent:
            # A loop is how a shortcut fails, so take none, and do not insist on more text.
            self._memory.window.encode(self._request.audio, Effort.WINDOW, self._cancellation)
            task = replace(task, persistent=False)
            decoded = self._decode(task)
        if not (decoded.ended or decoded.looping or task.timestamps):
            # More text than the decoder has room for: only timestamps can say where it got to.
            task = replace(task, timestamps=True)
            decoded = self._decode(task)
        attempts = [decoded]
        for temperature in FALLBACK_TEMPERATURES:
            if attempts[-1].silent or not (attempts[-1].looping or attempts[-1].unlikely):
                break
            warmer = replace(task, prompt=self._glossary_only(task.language), temperature=temperature)
            attempts.append(self._decode(warmer))
        return max(attempts, key=lambda attempt: (not attempt.looping, attempt.log_probability))

    def _complete(self, whole: Transcript, decoded: Decoded) -> Transcript:
        """With any speech that `whole` leaves out."""
        speech = self._request.speech
        if speech is None or self._depth >= MAX_HALVINGS:
            return whole
        cut = cut_beside_skipped(self._tokenizer, decoded, speech)
        return whole if cut is None else hear_in_halves(self._request, whole, cut, self._part)

    def _part(self, request: Request, start: float) -> Transcript:
        """A part of the audio that begins at `start` seconds, heard alone."""
        memory = Memory(self._network, growing=False)
        part = Transcription(self._network, self._tokenizer, memory, request, self._cancellation, self._depth + 1).run()
        return replace(part, phrases=tuple(phrase.retimed(lambda seconds: start + seconds) for phrase in part.phrases))

    def _with_word_times(self, language: str, phrases: list[Phrase], seconds: float) -> list[Phrase]:
        texts = [phrase.text for phrase in phrases]
        timed = time_words(self._memory.window.decoder(), self._tokenizer, language, texts, seconds, self._cancellation)
        return [replace(phrase, words=tuple(words)) for phrase, words in zip(phrases, timed, strict=True)]

    def _seam(self, language: str, history: str, text: str) -> tuple[str | None, bool]:
        """The punctuation between an unfinished history and `text`, and whether that opens with a name."""
        memory, opening = self._memory, opening_words(text)
        is_name = opens_with_name(text, self._request.glossary, self._tokenizer.is_name)
        if not (opening and _UNFINISHED.search(history)):
            return None, is_name
        if opening not in memory.seams:
            sides = history, self._request.withheld, opening, is_name
            decoder = memory.window.decoder()
            memory.seams[opening] = judge_seam(decoder, self._tokenizer, language, *sides, self._cancellation)
        return memory.seams[opening]
