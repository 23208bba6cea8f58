from quoth.recognition import Cancellation
from quoth.whisper.bias import Bias
from quoth.whisper.decoding import Task, decode
from tests.whisper.scripted import Scripted


def heard(tokenizer, second_token_lags_by):
    """The model prefers " quote" a little to the start of " Quoth", and something else to its end."""
    (usual,), (first, second) = tokenizer.encode(" quote"), tokenizer.encode(" Quoth")

    def script(prefix, sampled):
        if sampled == []:
            return {usual: 10, first: 9}
        if sampled == [first]:
            return {tokenizer.encode("ite")[0]: 10, second: 10 - second_token_lags_by}
        return {tokenizer.end: 10}

    task = Task([], "en", 1, bias=Bias.towards(tokenizer, "PipeWire, Quoth."))
    return tokenizer.decode(decode(Scripted(tokenizer, script).decoder(), tokenizer, task, Cancellation()).tokens)


def test_a_term_that_nearly_fits_wins(tokenizer):
    assert heard(tokenizer, 2) == " Quoth"


def test_a_term_that_only_starts_well_leaves_no_trace(tokenizer):
    assert heard(tokenizer, 9) == " quote"
