import shutil

import pytest

from quoth.engines import choice
from quoth.engines.cpu import speed
from quoth.engines.models import Model
from quoth.errors import QuothError
from tests.support import SENTENCE, engine_for, hear, words


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A model in a folder, and an empty cache."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return shutil.copytree(Model.named("tiny.en").checkpoint(), tmp_path / "my model")


def test_a_folder_is_a_model_and_a_damaged_cache_is_rebuilt(folder, say):
    engine_for(str(folder))
    model = Model.named(str(folder))
    (model.prepared / "encoder.onnx").write_bytes(b"damaged")
    with pytest.raises(QuothError, match="damaged"):
        engine_for(str(folder))
    assert words(hear(engine_for(str(folder)), say(SENTENCE)).text) == words(SENTENCE)
    assert model.remove() and not model.remove()


def test_bad_folders_are_named_and_leave_nothing_behind(folder):
    (folder / "model.safetensors").write_bytes(b"cut off")
    model = Model.named(str(folder))
    with pytest.raises(QuothError, match="my model is damaged"):
        model.prepare(1)
    assert not list(model.prepared.parent.glob("*/"))
    (folder / "tokenizer.json").unlink()
    with pytest.raises(QuothError, match=r"no tokenizer\.json"):
        model.prepare(1)


@pytest.mark.parametrize(
    ("billions", "memory", "name", "why"),
    [
        (900, 16, "large-v3-turbo", "a pass"),
        (900, 4, "small", "large-v3-turbo would need 6 GB"),
        (140, 16, "small", "large-v3-turbo would need 1.15 s"),
        (30, 16, "base", "small would need"),
        (1, 16, "tiny", "base would need"),
    ],
)
def test_auto_picks_the_best_live_model(billions, memory, name, why):
    picked = choice.pick(choice.EngineOrder("auto", 2, True), billions * 1e9, memory)
    assert picked.model.name == name and why in picked.reason


def test_auto_asks_more_of_turbo_outside_english():
    assert choice.pick(choice.EngineOrder("auto", 8, english=False), 900e9, 16).model.name == "small"


def test_auto_measures_once(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    first = choice.choose_model(choice.EngineOrder("auto", 1, True))
    monkeypatch.delattr(speed, "measure_speed")
    assert choice.choose_model(choice.EngineOrder("auto", 1, True)) == first
