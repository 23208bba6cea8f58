"""Whisper behind the engine interface."""

from quoth.recognition import Cancellation, EngineInfo, Request, Transcript
from quoth.whisper.network import Network
from quoth.whisper.tokenizer import Tokenizer
from quoth.whisper.transcription import Memory, Transcription

# Each costs memory in proportion to its audio; a segment that was dropped is encoded again.
KEPT_SEGMENTS = 2


class WhisperEngine:
    def __init__(self, network: Network, tokenizer: Tokenizer, info: EngineInfo) -> None:
        self.info = info
        self._network = network
        self._tokenizer = tokenizer
        self._segments: dict[tuple[int, int], Memory] = {}
        self._anticipated: dict[tuple[int, int] | None, Memory] = {}

    def forget(self) -> None:
        self._segments.clear()
        self._anticipated.clear()

    def anticipate(self, request: Request, cancellation: Cancellation) -> None:
        memory = Memory(self._network, growing=False)
        transcription = Transcription(self._network, self._tokenizer, memory, request, cancellation)
        transcription.opening(transcription.hear())
        self._anticipated[request.key] = memory

    def transcribe(self, request: Request, cancellation: Cancellation) -> Transcript:
        self.info.check_languages(request.languages)
        memory = self._anticipated.pop(request.key, None) or self._memory(request.key if request.growing else None)
        return Transcription(self._network, self._tokenizer, memory, request, cancellation).run()

    def _memory(self, key: tuple[int, int] | None) -> Memory:
        if key is None:
            return Memory(self._network, growing=False)
        memory = self._segments.get(key) or Memory(self._network, growing=True)
        # A take's next segment means that its last one is finished.
        others = [item for item in self._segments.items() if item[0][0] != key[0]]
        self._segments = dict([*others, (key, memory)][-KEPT_SEGMENTS:])
        return memory
