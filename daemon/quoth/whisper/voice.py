"""Asks Whisper whether a sound that only just passed the VAD is speech.

It is asked without a prompt, which would talk it into hearing words. For noise it is unsure of the
language, and wants to open with a bracket or a note, as in "[sneezes]".
"""

import numpy as np

from quoth.recognition import Cancellation
from quoth.whisper.network import Decoder
from quoth.whisper.rules import log_sum_exp
from quoth.whisper.tokenizer import Tokenizer

# With this much that the VAD is sure of, there is nothing to ask.
CLEAR_SECONDS = 0.5
MAX_NO_SPEECH = 0.7
# The least that the likeliest language may lead twice the wish to describe a sound by.
MIN_LEAD = -0.12
# large-v3-turbo never says "no speech" and seldom describes, so its language must be surer.
DEAF_BELOW, MIN_LEAD_IF_DEAF = 0.005, 0.26
# Taken off either if the VAD was sure at all.
BENEFIT_OF_DOUBT = 0.4


def is_noise(
    decoder: Decoder, tokenizer: Tokenizer, language: str, clear_seconds: float, cancellation: Cancellation
) -> bool:
    task = tokenizer.task(language, timestamps=False)
    logits = decoder.feed(task, 0, [0, len(task) - 1], cancellation).logits
    at_start, first_token = (np.exp(row - log_sum_exp(row)) for row in logits)
    no_speech = at_start[tokenizer.no_speech]
    # An English model has no language token to give.
    sure = at_start[list(tokenizer.languages.values())].max() if tokenizer.multilingual else 1 - no_speech
    needed = (MIN_LEAD_IF_DEAF if no_speech < DEAF_BELOW else MIN_LEAD) - BENEFIT_OF_DOUBT * bool(clear_seconds)
    return bool(no_speech > MAX_NO_SPEECH or sure - 2 * first_token[tokenizer.non_speech].sum() < needed)
