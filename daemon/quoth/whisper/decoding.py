"""The one decode loop."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from quoth.recognition import Cancellation, Floats
from quoth.whisper import gates, rules
from quoth.whisper.bias import Bias
from quoth.whisper.network import MAX_TOKENS, Decoder, Fed
from quoth.whisper.tokenizer import Tokenizer

# Fast English has 5 tokens a second. Repetition that fits in the audio may really have been said.
SPOKEN_TOKENS_PER_SECOND = 6
# After a disagreement the draft is less sure, and each token checked costs a twentieth of a step.
RESUMED_DRAFT_TOKENS = 24


@dataclass(frozen=True, repr=False)
class Task:
    prompt: Sequence[int]  # empty, or <|startofprev|> and text
    language: str
    seconds: float
    timestamps: bool = False
    # Go on wherever Whisper is in doubt about ending.
    persistent: bool = False
    limit: int = MAX_TOKENS
    temperature: float = 0.0
    # A guess at the result. It saves passes and never changes the tokens.
    draft: Sequence[int] = ()
    # The decoder already holds the prompt.
    prompt_fed: bool = False
    bias: Bias = field(default_factory=Bias)


@dataclass(frozen=True, repr=False)
class Decoded:
    tokens: list[int]
    heard_at: list[int]  # for each token, the row of the audio that it listened to most
    ended: bool  # by the model's choice, not for want of room
    log_probability: float  # mean per token
    no_speech: float
    repetitive: bool
    looping: bool
    temperature: float

    @property
    def unlikely(self) -> bool:
        return gates.unlikely(self.log_probability)

    @property
    def silent(self) -> bool:
        return gates.silent(self.no_speech, self.log_probability)


def decode(decoder: Decoder, tokenizer: Tokenizer, task: Task, cancellation: Cancellation) -> Decoded:
    prefix = [*task.prompt, *tokenizer.task(task.language, task.timestamps)]
    room = min(task.limit, MAX_TOKENS - len(prefix))
    plausible = 8 + SPOKEN_TOKENS_PER_SECOND * task.seconds
    random = np.random.default_rng(round(100 * task.temperature))  # the same audio gives the same text

    # The prefix and the draft go in as one pass; the first token is sampled at the prefix's end.
    skipped = len(task.prompt) if task.prompt_fed else 0
    guess = list(task.draft[: room - 1])
    fed = prefix[skipped:] + guess
    wanted = [len(task.prompt) - skipped, *range(len(prefix) - skipped - 1, len(fed))]
    (at_start, _), *rows = _by_position(decoder.feed(fed, skipped, wanted, cancellation))
    no_speech = float(np.exp(at_start[tokenizer.no_speech] - rules.log_sum_exp(at_start)))

    tokens: list[int] = []
    heard_at: list[int] = []
    swayed: list[int] = []  # where the bias changed the token
    total, doubted = 0.0, None
    while True:
        logits, place = rows.pop(0)
        for rule in rules.TIMED if task.timestamps else rules.PLAIN:
            rule(tokenizer, logits, tokens)
        token = _sample(task.bias.apply(logits, tokens), task.temperature, random)
        if not task.temperature and logits[token] < logits.max():
            swayed.append(len(tokens))
        if token == tokenizer.end and task.persistent and len(tokens) < plausible:
            token = rules.go_on_if_in_doubt(tokenizer, logits)
            if token == tokenizer.end and doubted == len(tokens) - 1 and tokenizer.decode(tokens[-1:])[-1:].isalnum():
                tokens.pop()  # going on led only to a dangling word
            doubted = len(tokens)
        total += float(logits[token]) - rules.log_sum_exp(logits)
        if token == tokenizer.end:
            break
        tokens.append(token)
        heard_at.append(place)
        if len(tokens) == room or (len(tokens) > 2 * plausible and gates.repetitive(tokenizer.decode(tokens))):
            break
        if not guess or guess.pop(0) != token:
            guess = _resume(task.draft, tokens)[: room - len(tokens) - 1]
            position = len(prefix) + len(tokens) - 1
            rows = _by_position(decoder.feed([token, *guess], position, range(len(guess) + 1), cancellation))

    if swayed and (bias := task.bias.corrected(tokens, swayed)):
        return decode(decoder, tokenizer, replace(task, bias=bias, draft=tokens, prompt_fed=True), cancellation)
    repetitive = gates.repetitive(tokenizer.decode(tokens))
    looping = repetitive and len(tokens) > plausible
    ended, mean = token == tokenizer.end, total / (len(tokens) + 1)
    return Decoded(tokens, heard_at[: len(tokens)], ended, mean, no_speech, repetitive, looping, task.temperature)


def _by_position(fed: Fed) -> list[tuple[Floats, int]]:
    return list(zip(fed.logits, fed.attention.sum(axis=0).argmax(axis=1).tolist(), strict=True))


def _sample(logits: Floats, temperature: float, random: np.random.Generator) -> int:
    if temperature:
        return int(np.argmax(logits / temperature + random.gumbel(size=len(logits))))
    return int(logits.argmax())


def _resume(draft: Sequence[int], tokens: Sequence[int]) -> list[int]:
    """What the draft says after the newest token, if it has that token at about the same place."""
    here = len(tokens) - 1
    nearby = [index for index, token in enumerate(draft) if token == tokens[-1] and abs(index - here) <= 5]
    if not nearby:
        return []
    after = min(nearby, key=lambda index: abs(index - here)) + 1
    return list(draft[after : after + RESUMED_DRAFT_TOKENS])
