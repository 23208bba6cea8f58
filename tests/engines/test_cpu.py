import threading

import numpy as np
import pytest

from quoth.engines.checkpoint import Linear
from quoth.engines.cpu import quantise
from quoth.engines.cpu.graph import build_graph
from quoth.engines.cpu.runtime import Session
from quoth.recognition import Cancellation, Cancelled
from quoth.whisper.network import Effort
from tests.support import OTHER_SENTENCE, SENTENCE, hear, words


def run_quantised(folder, x, weight):
    with build_graph(folder / "layer.onnx") as graph:
        graph.output("y", quantise.quantised_linear(graph, graph.input("x"), Linear(weight, 0 * weight[0])))
    return Session(folder / "layer.onnx", 1).run(["y"], {"x": x}, Cancellation())[0]


def test_the_largest_products_do_not_saturate(tmp_path):
    """After the rotation every activation and weight is at its maximum, the worst case without VNNI."""
    full = np.tile(np.ones(quantise.BLOCK, np.float32) @ quantise._ROTATION.T, 8)
    x, weight = np.tile(full, (4, 1)), np.tile(full[:, None], (1, 64))
    np.testing.assert_allclose(run_quantised(tmp_path, x, weight), x @ weight, rtol=0.01)


def test_outliers_spoil_neither_their_own_row_nor_others(tmp_path):
    random = np.random.default_rng(0)
    x, weight = random.standard_normal((8, 256), np.float32), random.standard_normal((256, 64), np.float32)
    weight[7] = 0
    x[:, 7] = 60
    x[3] *= 1000
    x[5] = 0
    result, exact = run_quantised(tmp_path, x, weight), x @ weight
    assert (np.linalg.norm(result - exact, axis=1) <= 0.06 * np.linalg.norm(exact, axis=1)).all()


def test_every_effort_hears_the_same_words(engine, tokenizer, say):
    audio = np.concatenate([say(SENTENCE), say(OTHER_SENTENCE)])
    tokens = [*tokenizer.task("en", False), *tokenizer.encode(f" {SENTENCE} {OTHER_SENTENCE}")]
    window = engine._network.window(growing=True)
    for end in range(8000, len(audio), 8000):
        window.encode(audio[:end], Effort.RECENT, Cancellation())
    results = []
    for effort in Effort:
        window.encode(audio, effort, Cancellation())
        results.append(window.decoder().feed(tokens, 0, range(3, len(tokens)), Cancellation()).logits)
        assert words(tokenizer.decode(results[-1].argmax(axis=1).tolist())) == words(f"{SENTENCE} {OTHER_SENTENCE}")
    assert not np.array_equal(results[0], results[1]) and not np.array_equal(results[1], results[2])


def test_one_pass_over_many_tokens_equals_single_steps(engine, tokenizer, say):
    window = engine._network.window(growing=False)
    window.encode(say(SENTENCE), Effort.AUDIO, Cancellation())
    tokens, stepping = [*tokenizer.task("en", False), *tokenizer.encode(" " + SENTENCE)], window.decoder()
    steps = np.vstack(
        [stepping.feed([token], position, [0], Cancellation()).logits for position, token in enumerate(tokens)]
    )
    at_once = window.decoder().feed(tokens, 0, range(len(tokens)), Cancellation()).logits
    assert (steps.argmax(axis=1) == at_once.argmax(axis=1)).all()


def test_a_cancelled_pass_stops_and_spoils_nothing(engine, say):
    audio, cancellation = say(SENTENCE), Cancellation()
    hear(engine, audio[:20_000], key=(1, 0), final=False)
    threading.Timer(0.03, cancellation.request).start()
    with pytest.raises(Cancelled):
        engine._segments[1, 0].window.encode(audio, Effort.WINDOW, cancellation)
    assert words(hear(engine, audio, key=(1, 0)).text) == words(SENTENCE)
