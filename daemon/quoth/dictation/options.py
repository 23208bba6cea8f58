"""The options of a take, checked once for every transport."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from quoth.errors import QuothError
from quoth.languages import LANGUAGES, language_of
from quoth.limits import MAX_PROMPT_CHARACTERS, MAX_SURROUNDING_CHARACTERS

Mode = Literal["hold", "continuous"]


def language_code(tag: str) -> str:
    if (code := language_of(tag)) not in LANGUAGES:
        raise ValueError(f"'{code[:20]}' is not a Whisper language code such as en, de or ja")
    return code


def _languages(value: object) -> tuple[str, ...]:
    tags = value.replace(",", " ").split() if isinstance(value, str) else value
    if not isinstance(tags, list | tuple) or not all(isinstance(tag, str) for tag in tags):
        raise ValueError('should be a language code such as "en", or a list of them')
    return () if set(map(language_of, tags)) == {"auto"} else tuple(dict.fromkeys(map(language_code, tags)))


# Empty means any language.
Languages = Annotated[tuple[str, ...], BeforeValidator(_languages)]


def as_glossary(terms: Sequence[str]) -> str:
    """Closed by a full stop: Whisper would try to go on with an open list."""
    return ", ".join(terms) + "." if terms else ""


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


class TakeOptions(Strict):
    mode: Mode = "hold"
    language: Languages | None = None
    prompt: str | None = Field(None, max_length=MAX_PROMPT_CHARACTERS, repr=False)
    before: str | None = Field(None, max_length=MAX_SURROUNDING_CHARACTERS, repr=False)
    after: str = Field("", max_length=MAX_SURROUNDING_CHARACTERS, repr=False)


class ModeChange(Strict):
    mode: Mode


def describe(error: ValidationError) -> tuple[str, str]:
    """The name of the first bad field, and what is wrong with it."""
    first = error.errors()[0]
    name = ".".join(str(part) for part in first["loc"])[:60]
    if first["type"] == "extra_forbidden":
        return name, "is unknown"
    problem = first["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return name, f"is wrong: {problem[0].lower()}{problem[1:]}"


Options = TypeVar("Options", bound=BaseModel)


def parse(kind: type[Options], fields: Mapping[str, Any]) -> Options:
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        raise QuothError("bad_option", "The option '{}' {}.".format(*describe(error))) from None
