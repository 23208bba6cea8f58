"""The user's settings: flags, over QUOTH_* variables, over the config file."""

import codecs
import json
import os
import re
import tomllib
from collections.abc import Callable, Mapping
from contextlib import suppress
from difflib import get_close_matches
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, FilePath, StringConstraints, ValidationError

from quoth.dictation.chinese import ChineseScript
from quoth.dictation.commands import Commands
from quoth.dictation.defaults import Defaults
from quoth.dictation.options import Languages, Strict, as_glossary, describe, language_code
from quoth.dictation.replacements import Replacements
from quoth.engines.choice import EngineOrder
from quoth.errors import QuothError
from quoth.languages import LANGUAGES, language_of
from quoth.paths import config_file

MAX_DEFAULT_THREADS = 8  # passes over a few seconds of audio gain little from more


def _physical_cores() -> int:
    """Two threads on one core share its vector units, and only wait for each other."""
    cpus = [Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings") for cpu in os.sched_getaffinity(0)]
    return min(len({cpu.read_text() if cpu.exists() else cpu for cpu in cpus}), MAX_DEFAULT_THREADS)


def _structured(value: object) -> object:
    """A variable holds a list or a table as JSON."""
    return json.loads(value) if isinstance(value, str) and value.lstrip().startswith(("[", "{")) else value


def _listed(value: object) -> object:
    value = _structured(value)
    if isinstance(value, str):
        value = value.split(",")
    return [item for item in value if str(item).strip()] if isinstance(value, list) else value


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _url(value: object) -> str:
    url = str(value).strip()
    url = url if "://" in url else f"http://{url}"
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not re.search(r"[\s@?#]", url):
            return url
    raise ValueError("should be an address such as http://127.0.0.1:52625; a key belongs in engine_key")


ExistingFile = Annotated[FilePath, BeforeValidator(lambda path: Path(str(path)).expanduser())]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_listed)]
AnyCase = BeforeValidator(_lower)
Language = Annotated[str, BeforeValidator(language_code)]


class Settings(Strict):
    model: Text = "auto"
    engine: Annotated[Literal["auto", "cpu", "npu", "remote"], AnyCase] = "auto"
    engine_url: Annotated[str, BeforeValidator(_url)] = Field("http://127.0.0.1:52625", repr=False)
    engine_key: Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[!-~]*$")] = Field("", repr=False)
    engine_certificate: ExistingFile | None = None
    npu_generation: int | None = Field(None, ge=1, le=2)
    threads: int = Field(default_factory=_physical_cores, ge=1, le=256)
    language: Annotated[Languages, BeforeValidator(_structured)] = ()
    glossary: Texts = Field((), repr=False)
    replacements: Annotated[dict[Text, str], BeforeValidator(_structured)] = Field({}, repr=False)
    spoken_commands: bool = False
    commands: Annotated[dict[Language, dict[Text, str]], BeforeValidator(_structured)] = Field({}, repr=False)
    chinese_script: Annotated[ChineseScript, AnyCase] = "simplified"
    microphone: str | None = None
    hotkey: Text = "Super+X"
    vad: Annotated[Literal["silero", "webrtc"], AnyCase] = "silero"
    host: Text = "127.0.0.1"
    port: int = Field(7868, ge=0, le=65535)
    tls_certificate: ExistingFile | None = None
    tls_key: ExistingFile | None = None
    allowed_hosts: Texts = ()
    allowed_origins: Texts = ()
    log_level: Annotated[Literal["debug", "info", "warning", "error"], AnyCase] = "warning"
    log_transcripts: bool = False

    @property
    def likely_language(self) -> str:
        locale = language_of(os.environ.get("LANG", ""))
        return next(iter(self.language), locale if locale in LANGUAGES else "en")

    def engine_order(self) -> EngineOrder:
        english = set(self.language or [self.likely_language]) == {"en"}
        remote = self.engine_url, self.engine_key, self.engine_certificate
        return EngineOrder(self.model, self.threads, english, self.engine, self.npu_generation, *remote)

    def take_defaults(self) -> Defaults:
        return Defaults(
            languages=self.language,
            likely_language=self.likely_language,
            glossary=as_glossary(self.glossary),
            replacements=Replacements(self.replacements),
            commands=self._commands() if self.spoken_commands else {},
            chinese_script=self.chinese_script,
        )

    def _commands(self) -> dict[str, Commands]:
        built_in = tomllib.loads((files("quoth.dictation") / "commands.toml").read_text("utf-8"))
        return {
            code: Commands(built_in.get(code, {}) | self.commands.get(code, {})) for code in built_in | self.commands
        }


def load_settings(**flags: Any) -> Settings:
    """A flag that is None was not given. Each layer is checked alone, so that an error names its place."""
    variables = {name: value for name in Settings.model_fields if (value := os.environ.get(f"QUOTH_{name.upper()}"))}
    flags = {name: value for name, value in flags.items() if value is not None}
    text, stored = _read_config(config_file())
    _check(stored, lambda name: f"The setting '{name}' in {config_file()}{_line_of(name, text)}")
    _check(variables, lambda name: f"The variable QUOTH_{name.upper()}")
    _check(flags, lambda name: f"The flag --{name.replace('_', '-')}")
    return Settings.model_validate({**stored, **variables, **flags})


def _check(layer: Mapping[str, Any], place: Callable[[str], str]) -> None:
    try:
        Settings.model_validate(layer)
    except ValidationError as error:
        name, problem = describe(error)
        similar = get_close_matches(name.lower(), Settings.model_fields, 1) if problem == "is unknown" else []
        hint = f"; did you mean '{similar[0]}'?" if similar else "."
        raise QuothError("bad_setting", f"{place(name)} {problem}{hint}") from None


def _line_of(name: str, text: str) -> str:
    """tomllib keeps no positions, so each part of the dotted name is looked for after the last."""
    position = None
    for part in name.split("."):
        key = re.compile(rf"""(?:^|[.{{,])[ \t\["']*{re.escape(part)}["' \t]*[=.\]]""", re.MULTILINE)
        if found := key.search(text, position or 0):
            position = found.end() - 1
    return "" if position is None else f", line {len(text[: position + 1].splitlines())},"


def _read_config(path: Path) -> tuple[str, Mapping[str, Any]]:
    try:
        content = path.read_bytes()
        encoding = "utf-16" if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
        # No-break spaces come along when an example is pasted from a web page.
        text = re.sub(r"\r\n?", "\n", content.decode(encoding)).replace("\xa0", " ")
        return text, tomllib.loads(text)
    except FileNotFoundError:
        return "", {}
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise QuothError("bad_setting", f"{path} is not UTF-8 text, at line {line}; save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        problem = str(error).replace("end of document", f"line {len(text.splitlines())}, the last")
        raise QuothError("bad_setting", f"{path} is not valid TOML: {problem}.") from None
