"""The measurements. Quoth and the peer take turns, so that neither disturbs the other."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

from bench.corpus import Clip
from bench.daemon import QUOTH, Daemon
from bench.desktop import Desktop, save_wav
from bench.drivers import Dictated, openai_client
from bench.peer import peer_text
from quoth.audio.vad import SpeechDetector
from quoth.recognition import FRAME, SAMPLE_RATE

T = TypeVar("T")

# About 190 tokens of terms that no clip contains.
FULL_GLOSSARY = (
    "Kubernetes, PostgreSQL, PipeWire, Wayland, systemd, Grafana, Prometheus, Terraform, Ansible, nginx, Redis, "
    "RabbitMQ, Elasticsearch, TypeScript, WebAssembly, GraphQL, OAuth, Kerberos, WireGuard, Btrfs, Flatpak, "
    "Mozilla, Debian, Fedora, NumPy, Jupyter, Matplotlib, SQLite, FFmpeg, Vulkan, Ryzen, Thunderbolt, "
    "Reykjavik, Ljubljana, Ouagadougou, Szczecin, Thessaloniki, acetaminophen, metformin, echocardiogram, "
    "tachycardia, subpoena, indemnification, amortisation, eigenvector, isomorphism, chromatography."
)
IDLE_SECONDS = 10


@dataclass(frozen=True)
class Pair:
    """One clip through Quoth and through the peer. Times are in seconds."""

    clip: Clip
    text: str
    peer_text: str
    seconds: float
    peer_seconds: float
    first_text: float | None = None
    partial_gaps: tuple[float, ...] = ()


def timed(work: Callable[[], T]) -> tuple[T, float]:
    began = time.monotonic()
    return work(), time.monotonic() - began


def compare(take: Dictated, clip: Clip, peer: Any, prompt: str | None = None) -> Pair:
    """The peer is told the language, which spares it a pass and any wrong guess."""
    text, seconds = timed(lambda: peer_text(peer, clip.audio, clip.language, initial_prompt=prompt))
    shown = [event["at"] for event in take.events if event["type"] in ("partial", "final")]
    partials = [event["at"] for event in take.of("partial")]
    first_text = shown[0] - take.began - _spoken_frames(clip)[0] / SAMPLE_RATE if shown else None
    gaps = tuple(later - earlier for earlier, later in pairwise(partials))
    return Pair(clip, take.text, text, take.wait, seconds, first_text, gaps)


def until_last_syllable(clip: Clip) -> Clip:
    return replace(clip, audio=clip.audio[: _spoken_frames(clip)[-1] + FRAME])


def _spoken_frames(clip: Clip) -> list[int]:
    """The sample at which each begins; the clip's end if there is none."""
    frames = enumerate(SpeechDetector("silero", SAMPLE_RATE).frames(clip.audio))
    return [index * FRAME for index, (_, speech) in frames if speech > 0.5] or [len(clip.audio)]


def transcribe_file(desktop: Desktop, flags: list[str], clip: Clip) -> tuple[str, float]:
    """Through the command line, start-up included."""
    path = save_wav(desktop.home / "speech.wav", clip.audio)
    return timed(lambda: desktop.run(QUOTH, "transcribe", *flags, path, check=True).stdout)


def upload_file(daemon: Daemon, clip: Clip) -> tuple[str, float]:
    """Through OpenAI's client."""
    client, path = openai_client(daemon), Path(save_wav(daemon.desktop.home / "speech.wav", clip.audio))
    return timed(lambda: client.audio.transcriptions.create(model="whisper-1", file=path).text)


def compare_file(ours: tuple[str, float], clip: Clip, peer: Any, **options: Any) -> Pair:
    text, seconds = timed(lambda: peer_text(peer, clip.audio, clip.language, vad_filter=True, **options))
    return Pair(clip, ours[0], text, ours[1], seconds)


def peak_megabytes(daemon: Daemon) -> float:
    """The sum of each process's highest resident size."""
    statuses = [Path(f"/proc/{process.pid}/status").read_text() for process in daemon.processes()]
    return sum(int(status.partition("VmHWM:")[2].split()[0]) for status in statuses) * 1024 / 1e6


def idle_percent(daemon: Daemon) -> float:
    """Of one core, over all processes."""

    def used() -> float:
        return sum(process.cpu_times().user + process.cpu_times().system for process in daemon.processes())

    before = used()
    time.sleep(IDLE_SECONDS)
    return 100 * (used() - before) / IDLE_SECONDS
