"""The manual's examples work, and its links lead somewhere."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from bench.daemon import QUOTH
from bench.desktop import save_wav, wait_for
from quoth.settings import Settings
from tests.support import SENTENCE

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"


def example(page, language, index=0):
    return re.findall(f"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)[index]


def test_the_config_examples_are_valid_and_every_setting_is_described(tmp_path, monkeypatch):
    assert Settings.model_validate(tomllib.loads(example("configuration.md", "toml"))).language == ("en", "de")
    assert Settings.model_validate(tomllib.loads(example("configuration.md", "toml", 1))).commands["en"]
    assert set(tomllib.loads(example("privacy.md", "toml"))) <= set(Settings.model_fields)
    described = re.findall(r"^\| `\[?(\w+)]?` \|", (DOCS / "configuration.md").read_text(), re.MULTILINE)
    assert set(described) == set(Settings.model_fields)


def test_links():
    for page in (ROOT / "README.md", ROOT / "xclbins/README.md", *DOCS.glob("*.md")):
        for path, anchor in re.findall(r"]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings], page.name


@pytest.mark.parametrize(
    ("page", "language"), [("protocols.md", "python"), ("openai.md", "python"), ("openai.md", "sh")]
)
def test_the_examples_that_read_a_file(daemon, say, tmp_path, page, language):
    environment = daemon.desktop.environment | {
        "QUOTH_URL": f"ws://{daemon.host}",
        "QUOTH_TOKEN": daemon.token,
        "OPENAI_BASE_URL": f"{daemon.address}/v1",
        "OPENAI_API_KEY": daemon.token,
        "PATH": f"{Path(QUOTH).parent}:/usr/bin",
        "no_proxy": "*",
    }
    code = example(page, language).replace("http://127.0.0.1:7868", daemon.address)
    command = sys.executable if language == "python" else "sh", "-c", code
    speech = save_wav(tmp_path / "speech.wav", say(SENTENCE))
    assert daemon.desktop.run(*command, speech, env=environment, cwd=tmp_path).stdout == SENTENCE + "\n"


@pytest.mark.parametrize("index", [1, 2])
def test_the_examples_that_use_the_microphone(daemon, say, index):
    audio, desktop = say(SENTENCE), daemon.desktop
    wait_for(lambda: not desktop.microphone_in_use())
    script = desktop.spawn(sys.executable, "-c", example("protocols.md", "python", index), stdout=subprocess.PIPE)
    wait_for(desktop.microphone_in_use)
    desktop.speak(audio)
    assert script.stdout.read().decode() == SENTENCE + "\n"
