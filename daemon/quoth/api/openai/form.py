"""Reads an upload's form into memory."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, Literal

from pydantic import ConfigDict, Field
from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from quoth.api.openai.fields import FieldError, Transcribing, read_fields
from quoth.errors import QuothError
from quoth.limits import MAX_BYTES_OF_ALL_UPLOADS, MAX_UPLOAD_BYTES

_LISTS = ("languages", "keywords", "timestamp_granularities")


class Upload(Transcribing):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    file: UploadFile = Field(repr=False)
    temperature: float = Field(0.0, ge=0, le=1)
    response_format: Literal["json", "text", "srt", "vtt", "verbose_json"] = "json"
    timestamp_granularities: list[Literal["segment", "word"]] = Field([])
    stream: bool = False
    chunking_strategy: Literal["auto"] = "auto"


class _InMemory(MultiPartParser):
    spool_max_size = 2 * MAX_UPLOAD_BYTES  # Starlette writes anything larger to disk


class Forms:
    def __init__(self) -> None:
        self._held_bytes = 0

    @asynccontextmanager
    async def read(self, request: Request) -> AsyncIterator[Upload]:
        size = 0

        async def counted() -> AsyncGenerator[bytes, None]:
            nonlocal size
            async for chunk in request.stream():
                self._check_room(size + len(chunk), len(chunk))
                size, self._held_bytes = size + len(chunk), self._held_bytes + len(chunk)
                yield chunk

        announced = int(request.headers.get("content-length", 0))
        self._check_room(announced, announced)
        if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
            raise FieldError("file", "is missing: the request must be multipart/form-data")
        try:
            try:
                form = await _InMemory(request.headers, counted(), max_files=2).parse()
            except MultiPartException as error:
                raise QuothError("bad_request", f"The form cannot be read: {error.message}") from None
            yield _checked(form)
        finally:
            self._held_bytes -= size

    def _check_room(self, total: int, more: int) -> None:
        if total > MAX_UPLOAD_BYTES:
            limit = f"{MAX_UPLOAD_BYTES >> 20} MiB"
            raise QuothError("too_large", f"The upload is over {limit}; compress it, or use `quoth transcribe`.")
        if self._held_bytes + more > MAX_BYTES_OF_ALL_UPLOADS:
            raise QuothError("busy", "Other uploads take all the memory that is set aside for them; try again later.")


def _checked(form: FormData) -> Upload:
    fields: dict[str, Any] = {}
    for key, value in form.multi_items():
        if value == "":  # as some clients send what was left unset
            continue
        if (name := key.removesuffix("[]")) in _LISTS:
            fields.setdefault(name, []).append(value)
        elif name in fields:
            raise FieldError(name[:60], "is given twice")
        else:
            fields[name] = value
    if not isinstance(fields.get("file"), UploadFile):
        raise FieldError("file", "must be an audio file")
    upload = read_fields(Upload, fields)
    if upload.timestamp_granularities and upload.response_format != "verbose_json":
        raise FieldError("timestamp_granularities", "needs the response_format verbose_json")
    if upload.stream and upload.response_format not in ("json", "text"):
        raise FieldError("stream", "needs the response_format json or text")
    return upload
