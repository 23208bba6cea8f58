"""What the upload and realtime routes both accept. A field that cannot be honoured is refused by name."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, Field, ValidationError

from quoth.dictation.options import Languages, Strict, TakeOptions, as_glossary, describe
from quoth.errors import QuothError
from quoth.limits import MAX_PROMPT_CHARACTERS
from quoth.service.service import Service

# Each stands for the loaded model, since clients have these names built in.
ALIASES = ("whisper-1", "gpt-transcribe", "gpt-live-transcribe", "gpt-4o-transcribe", "gpt-4o-mini-transcribe")

_FIELD_OF = {"bad_audio": "file", "prompt_too_long": "prompt", "unsupported_language": "language"}
_STATUS_OF = {"too_large": 413, "busy": 429, "closing": 503, "engine_failed": 500, "internal": 500, "system": 500}


class FieldError(QuothError):
    def __init__(self, field: str, problem: str) -> None:
        super().__init__("bad_option", f"The field '{field}' {problem}.")
        self.field = field


def status_of(error: QuothError) -> int:
    return _STATUS_OF.get(error.code, 400)


def error_object(error: QuothError) -> dict[str, Any]:
    return {
        "message": error.message,
        "type": "server_error" if status_of(error) >= 500 else "invalid_request_error",
        "param": error.field if isinstance(error, FieldError) else _FIELD_OF.get(error.code),
        "code": error.code,
    }


def model_names(service: Service) -> list[str]:
    return list(dict.fromkeys([service.status()["model"], *ALIASES]))


class Transcribing(Strict):
    model: str = ALIASES[0]
    language: Languages | None = None
    languages: Languages | None = None
    prompt: str | None = Field(None, max_length=MAX_PROMPT_CHARACTERS, repr=False)
    keywords: list[str] | None = Field(None, repr=False)

    def take_options(self, service: Service) -> TakeOptions:
        if self.model not in model_names(service):
            raise FieldError("model", f"should be {ALIASES[0]} or the loaded model, {service.status()['model']}")
        if self.language and self.languages:
            raise FieldError("languages", "cannot be given together with 'language'")
        prompt = f"{as_glossary(self.keywords or ())} {self.prompt or ''}".strip()
        if len(prompt) > MAX_PROMPT_CHARACTERS:
            raise FieldError("keywords", f"is longer than {MAX_PROMPT_CHARACTERS} characters")
        return TakeOptions(language=self.language or self.languages or None, prompt=prompt or None)


Fields = TypeVar("Fields", bound=BaseModel)


def read_fields(kind: type[Fields], fields: Mapping[str, Any], prefix: str = "") -> Fields:
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        name, problem = describe(error)
        unsupported = error.errors()[0]["type"] in ("extra_forbidden", "none_required")
        raise FieldError(prefix + name, "is not supported" if unsupported else problem) from None
