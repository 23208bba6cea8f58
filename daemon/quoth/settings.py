"""The user's settings: flags, over QUOTH_* variables, over the config file."""

import json
import os
import tomllib
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, StringConstraints, ValidationError, field_validator

from quoth.dictation.defaults import Defaults
from quoth.dictation.options import LANGUAGES, Languages, Strict, describe, language_of
from quoth.dictation.replacements import Replacements
from quoth.engines.choice import EngineOrder
from quoth.errors import QuothError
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


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_listed)]
AnyCase = BeforeValidator(_lower)


class Settings(Strict):
    model: Text = "auto"
    engine: Annotated[Literal["auto", "cpu", "npu", "remote"], AnyCase] = "auto"
    engine_url: str | None = None
    threads: int = Field(default_factory=_physical_cores, ge=1, le=256)
    language: Annotated[Languages, BeforeValidator(_structured)] = ()
    glossary: Texts = Field((), repr=False)
    replacements: Annotated[dict[Text, str], BeforeValidator(_structured)] = Field({}, repr=False)
    microphone: str | None = None
    hotkey: Text = "Super+X"
    vad: Annotated[Literal["silero", "webrtc"], AnyCase] = "silero"
    host: Text = "127.0.0.1"
    port: int = Field(7868, ge=0, le=65535)
    allowed_hosts: Texts = ()
    allowed_origins: Texts = ()
    log_level: Annotated[Literal["debug", "info", "warning", "error"], AnyCase] = "warning"
    log_transcripts: bool = False

    @field_validator("engine", "engine_url")
    @classmethod
    def _only_the_cpu(cls, value: str | None) -> str | None:
        if value not in (None, "auto", "cpu"):
            raise ValueError("this version has only the cpu engine")
        return value

    @property
    def likely_language(self) -> str:
        locale = language_of(os.environ.get("LANG", ""))
        return next(iter(self.language), locale if locale in LANGUAGES else "en")

    def engine_order(self) -> EngineOrder:
        return EngineOrder(self.model, self.threads, english=set(self.language or [self.likely_language]) == {"en"})

    def take_defaults(self) -> Defaults:
        return Defaults(
            languages=self.language,
            likely_language=self.likely_language,
            glossary=", ".join(self.glossary) + "." if self.glossary else "",
            replacements=Replacements(self.replacements),
        )


def load_settings(**flags: Any) -> Settings:
    """A flag that is None was not given. Each layer is checked alone, so that an error names its place."""
    variables = {name: value for name in Settings.model_fields if (value := os.environ.get(f"QUOTH_{name.upper()}"))}
    flags = {name: value for name, value in flags.items() if value is not None}
    stored = _read_config(config_file())
    _check(stored, lambda name: f"The setting '{name}' in {config_file()}")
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


def _read_config(path: Path) -> Mapping[str, Any]:
    try:
        # No-break spaces come along when an example is pasted from a web page.
        return tomllib.loads(path.read_text(encoding="utf-8-sig").replace("\xa0", " "))
    except FileNotFoundError:
        return {}
    except UnicodeDecodeError:
        raise QuothError("bad_setting", f"{path} is not UTF-8 text; save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise QuothError("bad_setting", f"{path} is not valid TOML: {error}.") from None
