"""python -m bench FOLDER: drives a real daemon at the pace of speech, beside faster-whisper."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from statistics import median
from typing import Annotated, Any

import typer
from faster_whisper import BatchedInferencePipeline

from bench.corpus import Clip, join, read_corpus, spread
from bench.daemon import QUOTH, Daemon
from bench.desktop import Desktop
from bench.drivers import Bus, Socket
from bench.measure import (
    FULL_GLOSSARY,
    Pair,
    compare,
    compare_file,
    idle_percent,
    peak_megabytes,
    transcribe_file,
    until_last_syllable,
    upload_file,
)
from bench.peer import load_peer, peer_text
from bench.report import Table, draw_chart, duration
from bench.scoring import error_rate


class Part(StrEnum):
    takes = "takes"
    prompt = "prompt"
    long = "long"
    microphone = "microphone"
    files = "files"
    hour = "hour"
    resources = "resources"


@dataclass
class Run:
    daemon: Daemon
    flags: list[str]
    peer: Any
    table: Table
    clips: list[Clip]
    count: int
    output: Path
    title: str

    @property
    def english(self) -> list[Clip]:
        return [clip for clip in self.clips if clip.language == "en"]

    def some_short(self, share: int) -> list[Clip]:
        return spread([clip for clip in self.english if 2 <= clip.seconds <= 16], max(self.count // share, 3))

    def dictate(self, clip: Clip, prompt: str | None = None) -> Pair:
        """On a new connection with default settings: no context, and the language is detected."""
        with Socket(self.daemon) as socket:
            return compare(socket.dictate(clip.audio, paced=True, prompt=prompt), clip, self.peer, prompt)

    def takes(self) -> None:
        table, pairs = self.table, [self.dictate(clip) for clip in spread(self.clips, self.count)]
        english = [pair for pair in pairs if pair.clip.language == "en"]
        others = [pair for pair in pairs if pair.clip.language != "en"]
        short = [pair for pair in english if 2 <= pair.clip.seconds <= 16]
        table.speed("Stop to done, English, 2-16 s, median", short)
        table.speed("The same, p95", short, 95)
        table.speed("Stop to done, one word", [pair for pair in english if " " not in pair.clip.text])
        table.speed("Stop to done, other languages, median", others)
        table.share_of_pass("Time between partials", [gap for pair in short for gap in pair.partial_gaps], short)
        table.share_of_pass("Start of speech to first text", [p.first_text for p in short if p.first_text], short)
        table.accuracy("English", english)
        table.accuracy("other languages pooled", others)
        for language in sorted({pair.clip.language for pair in others}):
            table.accuracy(language, [pair for pair in others if pair.clip.language == language])
        draw_chart(pairs, self.title, self.output / "wait.png")
        details = [vars(pair) | {"clip": pair.clip.name} for pair in pairs]
        (self.output / "takes.json").write_text(json.dumps(details, ensure_ascii=False, indent=1))

    def prompt(self) -> None:
        pairs, plain = zip(*((self.dictate(c, FULL_GLOSSARY), self._wait(c)) for c in self.some_short(10)), strict=True)
        self.table.speed("Stop to done, full prompt", pairs)
        self._against_short("The same clips with no prompt", pairs, plain)
        self.table.accuracy("full prompt", pairs)

    def long(self) -> None:
        """Each long take ends in a clip that is also timed alone, and on its last syllable: a pause hides the wait."""
        clips, english = self.some_short(10), self.english
        endings = [until_last_syllable(clip) for clip in clips]
        after = [english[english.index(clip) + 1 :] + english for clip in clips]
        takes = [join(others, 60, ending) for others, ending in zip(after, endings, strict=True)]
        pairs, plain = zip(
            *((self.dictate(t), self._wait(e)) for t, e in zip(takes, endings, strict=True)), strict=True
        )
        self.table.speed("Stop to done, 60 s take", pairs)
        self._against_short("Their last clips alone", pairs, plain)
        self.table.accuracy("60 s takes", pairs)

    def microphone(self) -> None:
        for name, driver in (("D-Bus", Bus), ("WebSocket", Socket)):
            with driver(self.daemon) as client:
                pairs = [compare(client.speak(clip.audio, before=""), clip, self.peer) for clip in self.some_short(25)]
            self.table.speed(f"Stop to done, PipeWire microphone, {name}", pairs)

    def files(self) -> None:
        word, long = min(self.english, key=lambda clip: clip.seconds), join(self.english, 300)
        ours = transcribe_file(self.daemon.desktop, self.flags, word)
        self.table.speed("`quoth transcribe`, one word", [compare_file(ours, word, self.peer)])
        self.table.row("The same as an upload", duration(upload_file(self.daemon, word)[1]))
        ours = transcribe_file(self.daemon.desktop, self.flags, long)
        for name, peer, options in (
            ("five minutes", self.peer, {}),
            # Without timestamps the peer skips whole sentences of a long file, and saves their time.
            ("five minutes, peer with timestamps", self.peer, {"without_timestamps": False}),
            ("five minutes, batched peer", BatchedInferencePipeline(self.peer), {}),
        ):
            pairs = [compare_file(ours, long, peer, **options)]
            self.table.speed(f"`quoth transcribe`, {name}", pairs)
            self.table.accuracy(name, pairs)
        text, seconds = upload_file(self.daemon, long)
        result = f"{duration(seconds)}, {error_rate([(long, text)]):.1f}% errors"
        self.table.row("Five minutes as an upload", result, "", f"{seconds / ours[1]:.2f} times `quoth transcribe`")

    def hour(self) -> None:
        clip = join(self.english, 3600)
        text, seconds = transcribe_file(self.daemon.desktop, self.flags, clip)
        errors = f"{error_rate([(clip, text)]):.1f}% errors"
        self.table.row("`quoth transcribe`, one hour", f"{duration(seconds)}, {errors}", "not run")

    def resources(self) -> None:
        self.table.row("Peak memory, all processes", f"{peak_megabytes(self.daemon):.0f} MB")
        self.table.row("Idle", f"{idle_percent(self.daemon):.1f}% of a core")
        self.daemon.stop()
        starts = []
        for _ in range(3):
            self.daemon = Daemon(self.daemon.desktop, *self.flags)
            starts.append(self.daemon.seconds_to_ready)
            self.daemon.stop()
        self.table.row("Start to ready (3)", duration(median(starts)))

    def _wait(self, clip: Clip) -> float:
        with Socket(self.daemon) as socket:
            return socket.dictate(clip.audio, paced=True).wait

    def _against_short(self, measure: str, pairs: Sequence[Pair], waits: Sequence[float]) -> None:
        ratio = median(pair.seconds for pair in pairs) / median(waits)
        self.table.row(measure, duration(median(waits)), "", f"the above is {ratio:.1f} times that")


def main(
    folder: Annotated[Path, typer.Argument(help="Holds manifest.tsv and the clips it names.", exists=True)],
    model: str = "small",
    threads: int = 2,
    half: Annotated[str, typer.Option(help="Which speakers: report, tune or all.")] = "report",
    clips: Annotated[int | None, typer.Option(help="Use only this many clips.")] = None,
    part: Annotated[list[Part] | None, typer.Option(help="Measure only this; may be repeated.")] = None,
    quick: Annotated[bool, typer.Option("--quick", help="A dozen takes and the resources.")] = False,
    output: Path = Path("bench/results"),
) -> None:
    chosen = [clip for clip in read_corpus(folder) if clip.text and half in (clip.half, "all")]
    parts = part or ([Part.takes, Part.resources] if quick else list(Part))
    flags, title = ["--model", model, "--threads", str(threads)], f"Whisper {model} on {threads} threads"
    output.mkdir(parents=True, exist_ok=True)
    with Desktop() as desktop:
        desktop.run(QUOTH, "models", "pull", model, check=True)
        peer = load_peer(model, threads)
        peer_text(peer, chosen[0].audio, chosen[0].language)  # warm
        desktop.start_bus()
        desktop.start_sound()
        table = Table(f"{title}, speakers: {half}", output / "table.md")
        count = clips or (12 if quick else len(chosen))
        run = Run(Daemon(desktop, *flags), flags, peer, table, chosen, count, output, title)
        for each in Part:
            if each in parts:
                getattr(run, each)()


typer.run(main)
