"""A network whose logits a test dictates, under the real tokenizer, rules and loop."""

import numpy as np

from quoth.recognition import EngineInfo
from quoth.whisper.network import Effort, Fed
from quoth.whisper.recognizer import WhisperEngine


class Scripted:
    """`script(prefix, sampled)` gives the logits that stand out at a position, as {token: logit}.

    `prefix` runs to the end of the task tokens. Inside it `sampled` is None.
    """

    def __init__(self, tokenizer, script):
        self.tokenizer, self.script = tokenizer, script
        self.passes = []  # (position, tokens) of every pass
        self.efforts = []
        self.engine = WhisperEngine(self, tokenizer, EngineInfo("cpu", "scripted", "", frozenset(tokenizer.languages)))

    def window(self, growing):
        return self

    def final_effort(self, language):
        return Effort.RECENT if language == "en" else Effort.AUDIO

    def encode(self, audio, effort, cancellation):
        self.seconds = len(audio) / 16_000
        self.efforts.append(effort)

    def decoder(self):
        return _Decoder(self)


class _Decoder:
    def __init__(self, network):
        self.network, self.sequence = network, []

    def feed(self, tokens, position, wanted, cancellation):
        tokenizer = self.network.tokenizer
        assert position <= len(self.sequence) and position + len(tokens) <= 448
        self.sequence[position:] = tokens
        self.network.passes.append((position, list(tokens)))
        task_end = max(
            index + 1
            for index, token in enumerate(self.sequence)
            if token in (tokenizer.start, tokenizer.transcribe, tokenizer.no_timestamps)
        )
        logits = np.full((len(wanted), tokenizer.size), -30, np.float32)
        for row, index in zip(logits, wanted, strict=True):
            seen = self.sequence[: position + index + 1]
            sampled = seen[task_end:] if len(seen) >= task_end > 1 else None
            for token, logit in self.network.script(seen[:task_end], sampled).items():
                row[token] = logit
        return Fed(logits, np.zeros((1, len(wanted), 1), np.float32))


def reciting(tokenizer, tokens, in_prefix=None):
    """A script that is sure of `tokens` and then of the end."""

    def script(prefix, sampled):
        if sampled is None:
            return in_prefix or {tokenizer.languages["en"]: 10}
        return {[*tokens, tokenizer.end][min(len(sampled), len(tokens))]: 10}

    return script
