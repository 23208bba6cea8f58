"""The /v1/realtime WebSocket, for transcription. Each of its items is a take."""

import base64
import secrets
from dataclasses import dataclass, field
from typing import Any

from starlette.websockets import WebSocket

from quoth.api.connection import Connection
from quoth.api.openai.fields import FieldError, error_object
from quoth.api.openai.session import Session
from quoth.dictation.events import Done, Error, Event, Final, Partial
from quoth.dictation.formats import languages_of
from quoth.dictation.segmenter import Segmenter
from quoth.dictation.stable import words_after
from quoth.errors import QuothError
from quoth.recognition import SAMPLE_RATE
from quoth.scripts import words
from quoth.service.feeds import ClientFeed
from quoth.service.service import Service

_TRANSCRIPTION = "conversation.item.input_audio_transcription"
_STEPS_PER_SECOND = 25  # how often the end of a turn is looked for


def _new_id(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(10)}"


@dataclass(repr=False)
class Item:
    feed: ClientFeed
    began: float  # seconds into the session's audio
    id: str = field(default_factory=lambda: _new_id("item"))
    previous: str | None = None
    seconds: float = 0.0
    speaking: bool = False
    finals: list[Final] = field(default_factory=list)
    sent: str = ""  # the deltas for the segment in hand
    failure: QuothError | None = None

    @property
    def text(self) -> str:
        return "".join(final.text for final in self.finals)


@dataclass(frozen=True, repr=False)
class Notice(Event):
    """Goes through the mailbox, to keep its place among the takes' events."""

    kind: str
    fields: dict[str, Any]


class RealtimeConnection(Connection):
    SUBPROTOCOL = "realtime"

    def __init__(self, service: Service, socket: WebSocket) -> None:
        super().__init__(service, socket)
        self._id, self._session = _new_id("sess"), Session()
        self._items: dict[int, Item] = {}  # by take, until their transcript is sent
        self._open: Item | None = None
        self._last_committed: str | None = None
        self._seconds = 0.0
        self._describe_session("session.created")

    async def on_audio(self, pcm: bytes) -> None:
        raise QuothError("bad_frame", "Audio goes in input_audio_buffer.append events, not in binary frames.")

    async def on_message(self, message: dict[str, Any]) -> None:
        match message.get("type"):
            case "session.update":
                self._update(self._session.updated(message.get("session")))
            case "input_audio_buffer.append":
                await self._append(message.get("audio"))
            case "input_audio_buffer.commit":
                if not self._open:
                    raise QuothError("input_audio_buffer_commit_empty", "There is no audio to commit.")
                self._commit(self._open)
            case "input_audio_buffer.clear":
                self._clear()
                self._notify("input_audio_buffer.cleared")
            case _:
                raise FieldError("type", "should be session.update, or input_audio_buffer.append, .commit or .clear")

    def on_error(self, error: QuothError, message: dict[str, Any]) -> None:
        self._notify("error", error=error_object(error) | {"event_id": message.get("event_id")})

    def translate(self, event: Event) -> list[dict[str, Any]]:
        notices = [event] if isinstance(event, Notice) else self._notices(event)
        return [{"type": each.kind, "event_id": _new_id("event"), **each.fields} for each in notices]

    def _notices(self, event: Event) -> list[Notice]:
        if not (item := self._items.get(event.take)):
            return []
        about = {"item_id": item.id, "content_index": 0}
        if isinstance(event, Partial | Final):
            # A delta is never taken back, so one that a final disagrees with is put right only by `completed`.
            heard = event.text if isinstance(event, Final) else event.stable
            delta = heard[len(item.sent) :]
            if not heard.startswith(item.sent):
                delta = "".join(words_after(words(item.sent), words(heard)))
            opening = not (item.sent or item.text)
            item.sent = "" if isinstance(event, Final) else heard
            item.finals += [event] if isinstance(event, Final) else []
            delta = delta.lstrip() if opening else delta
            return [Notice(0, f"{_TRANSCRIPTION}.delta", about | {"delta": delta})] if delta else []
        if isinstance(event, Error):
            error = QuothError(event.code, event.message)
            if event.code == "prompt_too_long":
                return [Notice(0, "error", {"error": error_object(error)})]
            item.failure = error
        if not isinstance(event, Done):
            return []
        del self._items[event.take]
        if item.failure:
            return [Notice(0, f"{_TRANSCRIPTION}.failed", about | {"error": error_object(item.failure)})]
        result = {
            "transcript": item.text.strip(),
            "languages": [{"code": code} for code in languages_of(item.finals)],
            "usage": {"type": "duration", "seconds": round(item.seconds, 3)},
        }
        return [
            Notice(0, f"{_TRANSCRIPTION}.completed", about | result),
            Notice(0, "conversation.item.done", _as_conversation_item(item, item.text.strip())),
        ]

    def _update(self, session: Session) -> None:
        self.service.check_options(session.audio.input.transcription.take_options(self.service))
        if self._open and not self._open.feed.take.segmenter.count:
            self._clear()  # silence so far, so the new settings can apply at once
        elif self._open and session.audio.input.format != self._session.audio.input.format:
            self._commit(self._open)
        self._session = session
        self._describe_session("session.updated")

    async def _append(self, encoded: object) -> None:
        form, turns = self._session.audio.input.format, self._session.audio.input.turn_detection
        try:
            pcm = form.to_pcm(base64.b64decode(encoded, validate=True))  # type: ignore[arg-type]
        except (TypeError, ValueError):
            raise FieldError("audio", "must be base64") from None
        step = 2 * (form.sample_rate // _STEPS_PER_SECOND)
        for start in range(0, len(pcm), step):
            item, piece = self._open or self._begin(), pcm[start : start + step]
            await self.service.push(self.client, item.feed, piece)
            item.seconds += len(piece) / 2 / form.sample_rate
            self._seconds = item.began + item.seconds
            segmenter = item.feed.take.segmenter
            if turns and not item.speaking and segmenter.open:
                item.speaking, began = True, item.began + segmenter.open.frames[0].start / SAMPLE_RATE
                self._notify("input_audio_buffer.speech_started", item_id=item.id, audio_start_ms=round(1000 * began))
            elif turns and item.speaking and segmenter.quiet_seconds > turns.silence_duration_ms / 1000:
                ended = round(1000 * self._seconds)
                self._notify("input_audio_buffer.speech_stopped", item_id=item.id, audio_end_ms=ended)
                self._commit(item, self._begin(item.feed))

    def _begin(self, continuing: ClientFeed | None = None) -> Item:
        settings = self._session.audio.input
        options = settings.transcription.take_options(self.service)
        feed = self.service.start_stream(self.client, options, settings.format.sample_rate)
        if turns := settings.turn_detection:
            feed.take.segmenter = Segmenter(False, turns.threshold, turns.prefix_padding_ms / 1000)
        if continuing:
            feed.take_over(continuing)
        self._open = self._items[feed.take.number] = item = Item(feed, self._seconds)
        return item

    def _commit(self, item: Item, following: Item | None = None) -> None:
        item.previous, self._last_committed, self._open = self._last_committed, item.id, following
        self._notify("input_audio_buffer.committed", item_id=item.id, previous_item_id=item.previous)
        self._notify("conversation.item.added", **_as_conversation_item(item, None))
        item.feed.stop()

    def _clear(self) -> None:
        if item := self._open:
            self._open = None
            self._items.pop(item.feed.take.number, None)
            item.feed.cancel()

    def _describe_session(self, kind: str) -> None:
        session = self._session.model_dump(mode="json")
        transcription = session["audio"]["input"]["transcription"]
        if codes := transcription.pop("language"):
            transcription |= {"language": codes[0]} if len(codes) == 1 else {"languages": codes}
        self._notify(kind, session={"id": self._id, "object": "realtime.transcription_session", **session})

    def _notify(self, kind: str, **fields: Any) -> None:
        self.client.mailbox.put(Notice(0, kind, fields))


def _as_conversation_item(item: Item, transcript: str | None) -> dict[str, Any]:
    message = {"id": item.id, "object": "realtime.item", "type": "message", "role": "user", "status": "completed"}
    content = [{"type": "input_audio", "transcript": transcript}]
    return {"previous_item_id": item.previous, "item": message | {"content": content}}
