"""Agreement with an independent implementation: faster-whisper's features and CTranslate2 in float32."""

import numpy as np
import pytest
from faster_whisper.feature_extractor import FeatureExtractor
from tokenizers import Tokenizer

from bench.corpus import spread
from bench.peer import load_peer
from quoth.engines.cpu.network import CpuNetwork
from quoth.engines.cpu.padding import PEAK
from quoth.engines.cpu.prepare import prepare
from quoth.engines.cpu.quantise import float_linear
from quoth.engines.models import Model
from quoth.recognition import Cancellation
from quoth.whisper.decoding import Task, decode
from quoth.whisper.mel import log_mel
from quoth.whisper.network import Effort
from quoth.whisper.prompt import build_prompt
from tests.support import SENTENCE, STORY


def reference_features(audio, bands=80):
    return FeatureExtractor(feature_size=bands)(np.pad(audio, (0, 480_000 - len(audio))), padding=0)


@pytest.mark.parametrize("bands", [80, 128])
@pytest.mark.parametrize("samples", [1, 20_001, 479_900, 480_000])
def test_features(say, bands, samples):
    audio = np.resize(say(SENTENCE)[8000:], samples)
    np.testing.assert_allclose(log_mel(audio, bands), reference_features(audio, bands), atol=2e-3)


def test_tokens(tokenizer):
    reference = Tokenizer.from_file(str(Model.named("base").checkpoint() / "tokenizer.json"))
    text = STORY + " Grüße,  it's 日本語 🎤 مرحبا\n12,345"
    assert tokenizer.encode(text) == reference.encode(text, add_special_tokens=False).ids


@pytest.mark.slow
@pytest.mark.timeout(1200)
def test_greedy_tokens_unquantised_on_the_full_window(corpus, tokenizer, tmp_path):
    list(prepare(Model.named("base").checkpoint(), tmp_path, 2, float_linear))
    network, reference, cancellation = CpuNetwork(tmp_path, 2), load_peer("base", 2, "float32"), Cancellation()
    agreed = {(glossary, timestamps): 0 for glossary in ("", "Quoth, PipeWire.") for timestamps in (False, True)}
    for clip in spread([clip for clip in corpus if clip.text], 50):
        window = network.window(growing=False)
        window.encode(clip.audio, Effort.WINDOW, cancellation)
        # The engine brings audio to one level, so the reference is given it at that level.
        gain = 10 ** ((PEAK - (4 * reference_features(clip.audio).max() - 4)) / 2)
        encoded = reference.encode(reference_features(clip.audio * np.float32(gain)))
        for glossary, timestamps in agreed:
            prompt = build_prompt(tokenizer, glossary, "", "en").tokens
            ours = decode(window.decoder(), tokenizer, Task(prompt, clip.language, 30, timestamps), cancellation)
            prefix = [*prompt, *tokenizer.task(clip.language, timestamps)]
            (theirs,) = reference.model.generate(encoded, [prefix], beam_size=1, suppress_tokens=[-1])
            agreed[glossary, timestamps] += ours.tokens == theirs.sequences_ids[0]
    print(agreed)
    assert min(agreed.values()) >= 49
