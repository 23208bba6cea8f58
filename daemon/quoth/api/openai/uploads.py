"""POST /v1/audio/transcriptions."""

import json
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, closing
from typing import Any

import anyio
import regex
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from quoth.api.guard import NO_STORE
from quoth.api.openai.fields import FieldError, error_object, status_of
from quoth.api.openai.form import Forms, Upload
from quoth.dictation import formats
from quoth.dictation.events import Done, Error, Final, Passage
from quoth.dictation.take import Recording
from quoth.errors import QuothError, explain
from quoth.languages import LANGUAGES
from quoth.service.client import Client
from quoth.service.feeds import FileFeed
from quoth.service.service import Service
from quoth.whisper.gates import compression_ratio


class Uploads:
    """An ASGI app, so that the upload is held for exactly as long as its response takes."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._forms = Forms()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with AsyncExitStack() as held:
            try:
                response = await self._respond(Request(scope, receive), held)
            except ClientDisconnect:
                return
            except Exception as error:
                problem = explain(error)
                response = JSONResponse({"error": error_object(problem)}, status_of(problem))
            response.headers.update(NO_STORE)
            await response(scope, receive, send)

    async def _respond(self, request: Request, held: AsyncExitStack) -> Response:
        # FFmpeg costs memory and start-up time, and most daemons never get an upload.
        from quoth.audio.files import AudioFile

        service = self._service
        held.callback(service.disconnect, client := service.connect(trusted=False, limited=True))
        upload = await held.enter_async_context(self._forms.read(request))
        info = await service.engine_info()
        options, word_times = upload.take_options(service), "word" in upload.timestamp_granularities
        if word_times and not info.has_word_times:
            raise FieldError("timestamp_granularities", "cannot be 'word': the remote server has no word times")
        file = held.enter_context(closing(await anyio.to_thread.run_sync(AudioFile, upload.file.file, "The file")))
        timed = upload.response_format not in ("json", "text")
        feed = service.start_file(client, options, Recording(timed, word_times, upload.temperature), file)
        held.push_async_callback(feed.close)
        finals = _finals(client, own_prompt=options.prompt is not None)
        if upload.stream:
            return StreamingResponse(_as_events(finals), media_type="text/event-stream")

        async def until_the_client_leaves() -> None:
            await request.receive()
            feed.cancel()

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(until_the_client_leaves)
            heard = [final async for final in finals]
            tasks.cancel_scope.cancel()
        return _as_response(upload, heard, feed)


async def _finals(client: Client, own_prompt: bool) -> AsyncIterator[Final]:
    while not isinstance(event := await client.mailbox.get(), Done):
        if isinstance(event, Final):
            yield event
        elif isinstance(event, Error) and (own_prompt or event.code != "prompt_too_long"):
            raise QuothError(event.code, event.message)


async def _as_events(finals: AsyncIterator[Final]) -> AsyncIterator[str]:
    def event(kind: str, **fields: Any) -> str:
        return f"data: {json.dumps({'type': kind, **fields})}\n\n"

    heard = []
    try:
        async for final in finals:
            heard.append(final)
            yield event("transcript.text.delta", delta=final.text)
        yield event("transcript.text.done", **_summary(heard))
    except QuothError as error:
        yield event("error", error=error_object(error))


def _summary(finals: list[Final]) -> dict[str, Any]:
    languages = [{"code": code} for code in formats.languages_of(finals)]
    return {"text": "".join(final.text for final in finals), "languages": languages}


def _as_response(upload: Upload, finals: list[Final], feed: FileFeed) -> Response:
    if upload.response_format in ("text", "srt", "vtt"):
        return PlainTextResponse("".join(formats.FORMATS[upload.response_format]("", finals)))
    body = _summary(finals) | {"usage": {"type": "duration", "seconds": feed.seconds}}
    if upload.response_format == "verbose_json":
        language = next(iter(formats.languages_of(finals)), next(iter(feed.take.languages), "en"))
        cues = list(formats.cues(finals))
        body |= {"task": "transcribe", "language": LANGUAGES[language], "duration": feed.seconds}
        body["segments"] = [_segment(number, cue) for number, cue in enumerate(cues)]
        if "word" in upload.timestamp_granularities:
            body["words"] = [
                {"word": bare, "start": round(word.start, 3), "end": round(word.end, 3)}
                for cue in cues
                if isinstance(cue, Passage)
                for word in cue.phrase.words
                if (bare := regex.sub(r"^[\s\p{P}]+|[^\w%\p{S}]+$", "", word.text))
            ]
    return JSONResponse(body)


def _segment(number: int, cue: Final) -> dict[str, Any]:
    """A figure that the engine does not have is null, never a placeholder."""
    confidence = cue.phrase.confidence if isinstance(cue, Passage) else None
    return {
        "id": number,
        "seek": round(100 * cue.start),
        "start": cue.start,
        "end": cue.end,
        "text": cue.text,
        "tokens": confidence.tokens if confidence else [],
        "temperature": confidence and confidence.temperature,
        "avg_logprob": confidence and confidence.log_probability,
        "compression_ratio": compression_ratio(cue.text),
        "no_speech_prob": confidence and confidence.no_speech,
    }
