import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quoth.errors import QuothError
from quoth.settings import Settings, load_settings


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
        (b'langauge = "de"', "'langauge' in .*config.toml, line 1, is unknown; did you mean 'language'"),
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


def test_a_wrong_value_is_reported_with_its_line(config):
    config.write_text('# port = 1\nmodel = "small"\n\n[commands.en]\n"new line" = "x"\n"tab key" = 9')
    with pytest.raises(QuothError, match=r"'commands\.en\.tab key' in .*, line 6, is wrong"):
        load_settings()


VALUES = st.sampled_from(['"en"', '""', "1", "-1", "1.5", "true", "[]", '["a", 1]', "{}", '{a = "b"}', "2020-01-01"])
KEYS = st.sampled_from([*Settings.model_fields, "commands.en", "commands.en.x", 'replacements.""', "replacements.x"])
LINES = st.builds("{} = {}".format, KEYS, VALUES | st.text(max_size=8).map(json.dumps)) | st.text(max_size=10)


def test_any_file_loads_or_is_refused_by_name(config):
    @settings(max_examples=1000)
    @given(st.lists(LINES, max_size=3).map("\n".join).map(str.encode) | st.binary(max_size=20))
    def load(content):
        config.write_bytes(content)
        try:
            load_settings(spoken_commands=True).take_defaults()
        except QuothError as error:
            assert str(config) in error.message

    load()
