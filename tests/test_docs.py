"""The manual's examples work."""

import re
import sys
import tomllib
from pathlib import Path

from bench.desktop import save_wav
from quoth.settings import Settings
from tests.support import SENTENCE

DOCS = Path(__file__).parents[1] / "docs"


def example(page, language):
    return re.search(f"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)[1]


def test_the_config_example_is_valid_and_every_setting_is_described():
    assert Settings.model_validate(tomllib.loads(example("configuration.md", "toml"))).language == ("en", "de")
    described = re.findall(r"^\| `\[?(\w+)]?` \|", (DOCS / "configuration.md").read_text(), re.MULTILINE)
    assert set(described) == set(Settings.model_fields) - {"engine_url"}


def test_the_websocket_example(daemon, say, tmp_path):
    environment = {"QUOTH_URL": f"ws://{daemon.host}", "QUOTH_TOKEN": daemon.token}
    command = sys.executable, "-c", example("protocols.md", "python"), save_wav(tmp_path / "speech.wav", say(SENTENCE))
    assert daemon.desktop.run(*command, env=environment).stdout == SENTENCE + "\n"
