"""Talks to an OpenAI-compatible server, with time-outs and a few retries."""

import io
import re
import ssl
import time
import wave
from contextlib import suppress
from typing import Any

import httpx2
import numpy as np
from pydantic import BaseModel, ValidationError

from quoth.engines.choice import EngineOrder
from quoth.errors import QuothError
from quoth.recognition import SAMPLE_RATE, Cancellation, Floats

TIMEOUT = httpx2.Timeout(20, connect=3)
RETRY_DELAYS = (0.3, 1.5)
FIRST_GOOD_FASTFLOWLM = (1, 0, 10)


class Timed(BaseModel):
    start: float
    end: float


class Segment(Timed):
    text: str
    tokens: tuple[int, ...] = ()
    temperature: float | None = None
    avg_logprob: float | None = None
    no_speech_prob: float | None = None


class TimedWord(Timed):
    word: str


class Answer(BaseModel):
    text: str
    language: str | None = None
    segments: list[Segment] | None = None
    words: list[TimedWord] | None = None


class Server:
    def __init__(self, order: EngineOrder) -> None:
        """Raises if the server cannot be used. No audio is sent."""
        root = re.sub(r"(/v1(/audio/transcriptions)?)?/*$", "", order.url)
        self.name = httpx2.URL(root).netloc.decode()
        self._client = httpx2.Client(
            base_url=root,
            headers={"Authorization": f"Bearer {order.key}"} if order.key else {},
            timeout=TIMEOUT,
            verify=ssl.create_default_context(cafile=order.certificate),
            trust_env=False,  # a proxy in the environment was not asked to hear this
        )
        self._format = "verbose_json"
        self.is_fastflowlm = "FastFlowLM" in self._send("GET", "/v1/models").text
        self.is_fastflowlm |= "npu_available" in self._peek("/api/npu/status")
        version = re.search(r"(\d+)\.(\d+)\.(\d+)", self._peek("/api/version")) if self.is_fastflowlm else None
        if version and tuple(map(int, version.groups())) < FIRST_GOOD_FASTFLOWLM:
            raise QuothError(
                "remote_refused",
                f"FastFlowLM {version[0]} cuts sentences short, ignores the language and prints every transcript; "
                "upgrade it to 1.0.10 or later.",
            )
        self.model = order.model
        if order.model.lower() == "auto":
            self.model = "whisper-v3:turbo" if self.is_fastflowlm else "whisper-1"

    def transcribe(self, audio: Floats, fields: dict[str, Any], cancellation: Cancellation) -> Answer:
        """A request is never broken off: most servers would finish it anyway, ahead of the next."""
        for delay in (0.0, *RETRY_DELAYS):
            time.sleep(delay)
            cancellation.check()
            try:
                return self._post(audio, fields)
            except QuothError as error:
                if (problem := error).code != "remote_unavailable":
                    break
        raise QuothError("engine_failed", problem.message)

    def _post(self, audio: Floats, fields: dict[str, Any]) -> Answer:
        form = {"model": self.model, "response_format": self._format, **fields}
        response = self._send("POST", "/v1/audio/transcriptions", data=form, files={"file": _as_wav(audio)})
        body, status = _json(response), response.status_code
        error = body.get("error") if isinstance(body, dict) else None
        if error and status == 200:
            status = 500  # as FastFlowLM means it
        if status in (400, 422) and self._format != "json" and "response_format" in response.text:
            self._format = "json"
            return self._post(audio, fields)
        if status != 200:
            # The server's own message could quote the prompt.
            named = [name for name in form if name in response.text and status < 500]
            about = f" over the field '{named[0]}'" if named else ""
            code = "remote_unavailable" if status >= 500 or status in (408, 429) else "remote_refused"
            raise QuothError(code, f"The server at {self.name} answered HTTP {status}{about}; see its log.")
        if response.text.strip() == "null":
            raise QuothError("remote_refused", f"{self.name} has no speech model loaded; run `flm serve --asr 1`.")
        try:
            return Answer.model_validate(body)
        except ValidationError:
            raise QuothError("remote_refused", f"{self.name} sent no transcript; check engine_url.") from None

    def _send(self, method: str, path: str, **content: Any) -> httpx2.Response:
        try:
            response = self._client.request(method, path, **content)
        except httpx2.HTTPError as error:
            cause = "it timed out" if isinstance(error, httpx2.TimeoutException) else type(error).__name__
            cause = str(error) if isinstance(error, httpx2.ConnectError) else cause
            message = f"The server at {self.name} does not answer ({cause}); start it, or correct engine_url."
            raise QuothError("remote_unavailable", message) from None
        if response.status_code == 401:
            raise QuothError("remote_refused", f"The server at {self.name} refused the key; set engine_key.")
        return response

    def _peek(self, path: str) -> str:
        with suppress(QuothError):  # other servers may guard the paths that they do not know
            return self._send("GET", path).text
        return ""


def _json(response: httpx2.Response) -> object:
    with suppress(ValueError):
        return response.json()
    return None


def _as_wav(audio: Floats) -> tuple[str, bytes, str]:
    """Brought to full scale first, so that 16 bits lose nothing of quiet speech."""
    with wave.open(content := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes((audio / np.abs(audio).max() * 32767).astype("<i2").tobytes())
    return "speech.wav", content.getvalue(), "audio/wav"
