"""The options of a take, checked once for every transport."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from quoth.errors import QuothError

MAX_PROMPT_CHARACTERS = 10_000
MAX_SURROUNDING_CHARACTERS = 200_000

Mode = Literal["hold", "continuous"]

# Every language that some Whisper model knows.
LANGUAGES = frozenset(
    "af am ar as az ba be bg bn bo br bs ca cs cy da de el en es et eu fa fi fo fr gl gu ha haw he hi hr ht hu hy "  # noqa: SIM905
    "id is it ja jw ka kk km kn ko la lb ln lo lt lv mg mi mk ml mn mr ms mt my ne nl nn no oc pa pl ps pt ro ru "
    "sa sd si sk sl sn so sq sr su sv sw ta te tg th tk tl tr tt uk ur uz vi yi yo yue zh".split()
)


def language_of(tag: str) -> str:
    """The language in a tag or locale name, such as en-GB or de_DE.UTF-8."""
    return tag.strip().lower().replace("_", "-").partition("-")[0]


def _languages(value: object) -> tuple[str, ...]:
    tags = value.replace(",", " ").split() if isinstance(value, str) else value
    if not isinstance(tags, list | tuple) or not all(isinstance(tag, str) for tag in tags):
        raise ValueError('should be a language code such as "en", or a list of them')
    codes = tuple(dict.fromkeys(map(language_of, tags)))
    if codes == ("auto",):
        return ()
    for code in codes:
        if code not in LANGUAGES:
            raise ValueError(f"'{code[:20]}' is not a Whisper language code such as en, de or ja")
    return codes


# Empty means any language.
Languages = Annotated[tuple[str, ...], BeforeValidator(_languages)]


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
