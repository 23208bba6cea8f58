import os

import pytest

from quoth.errors import QuothError
from quoth.settings import load_settings


@pytest.fixture
def config(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("QUOTH_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    (tmp_path / "quoth").mkdir()
    return tmp_path / "quoth/config.toml"


def test_flags_beat_variables_which_beat_the_file(config, monkeypatch):
    config.write_text('model = "tiny"\nport = 1\nthreads = 3')
    monkeypatch.setenv("QUOTH_MODEL", "base")
    monkeypatch.setenv("QUOTH_PORT", "2")
    settings = load_settings(model="small", port=None)
    assert (settings.model, settings.port, settings.threads) == ("small", 2, 3)


@pytest.mark.parametrize("value", ["de,en", "DE, en-GB", '["de", "en"]'])
def test_lists_in_variables(config, monkeypatch, value):
    monkeypatch.setenv("QUOTH_LANGUAGE", value)
    assert load_settings().language == ("de", "en")


def test_a_file_saved_on_windows(config):
    config.write_bytes(
        '\ufeffglossary = [" Grüße ", "", "Quoth"]\r\nvad =\xa0"WebRTC"\r\n[replacements]\r\na = "b"'.encode()
    )
    settings = load_settings()
    assert (settings.take_defaults().glossary, settings.vad, settings.replacements) == (
        "Grüße, Quoth.",
        "webrtc",
        {"a": "b"},
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'langauge = "de"', "'langauge' in .*config.toml is unknown; did you mean 'language'"),
        (b'language = "german"', "'german' is not a Whisper language code"),
        (b"\nmodel = small", "line 2"),
        (b'glossary = ["Gr\xfc\xdfe"]', "save it as UTF-8"),
        (b"threads = 0", "'threads'"),
        (b'[replacements]\nmodel = "small"\nport = 1', "'replacements.port'"),
    ],
)
def test_a_bad_file_is_named(config, content, cause):
    config.write_bytes(content)
    with pytest.raises(QuothError, match=cause):
        load_settings()
