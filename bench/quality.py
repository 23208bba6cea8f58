"""python -m bench.quality FOLDER: how often the text needs fixing. Audio is fed fast, and nothing is timed."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import cycle
from pathlib import Path
from typing import Annotated, Any

import typer

from bench.corpus import Clip, join, read_corpus, spread
from bench.daemon import Daemon
from bench.desktop import Desktop
from bench.drivers import Socket
from bench.measure import FULL_GLOSSARY
from bench.peer import load_peer, peer_text
from bench.scoring import error_rate
from bench.sounds import amplified, generated_noises, with_noise
from bench.voices import VOICES, say
from quoth.dictation.options import as_glossary


class Part(StrEnum):
    noise = "noise"
    hard = "hard"
    context = "context"
    glossary = "glossary"
    joined = "joined"


def term_blocks() -> Iterator[list[tuple[str, Clip]]]:
    """Each block's terms, with their sentences in the voices by turns."""
    for block in Path(__file__).with_name("terms.txt").read_text().split("\n\n"):
        sentences = re.findall(r"^([^#].*)\[(\w+)](.*)$", block, re.MULTILINE)
        spoken = zip(sentences, map("".join, sentences), cycle(VOICES))
        yield [(parts[1], Clip(parts[1], "en", voice, text, say(text, voice))) for parts, text, voice in spoken]


@dataclass
class Run:
    socket: Socket
    model: str
    threads: int
    noises: list[Clip]
    words: list[Clip]
    sentences: list[Clip]
    foreign: list[Clip]

    def hear(self, clip: Clip, **options: Any) -> str:
        return self.socket.dictate(clip.audio, **{"before": "", **options}).text

    def errors(self, clips: Iterable[Clip], **options: Any) -> str:
        return f"{error_rate((clip, self.hear(clip, **options)) for clip in clips):.2f}%"

    def noise(self) -> Iterator[tuple[str, str]]:
        for name, clips in (
            ("recorded noises", self.noises),
            ("generated noises", list(generated_noises(seed=2))),
            ("single words", self.words),
        ):
            plain, primed = (sum(bool(self.hear(c, prompt=prompt)) for c in clips) for prompt in ("", FULL_GLOSSARY))
            yield f"Text for {name}", f"{plain} of {len(clips)}; {primed} with a glossary"

    def hard(self) -> Iterator[tuple[str, str]]:
        clips, peer = spread(self.sentences, 40), load_peer(self.model, self.threads)
        beds = cycle(noise.audio for noise in self.noises if noise.seconds > 4)
        noisy = [with_noise(clip, next(beds), 10) for clip in clips]
        theirs = error_rate((clip, peer_text(peer, clip.audio, "en")) for clip in noisy)
        yield f"Errors at 10 dB SNR ({len(clips)})", f"{self.errors(noisy)}; faster-whisper {theirs:.2f}%"
        yield "The same clips, clean", self.errors(clips)
        yield "Peaking at -40 dB", self.errors(amplified(clip, -40) for clip in clips)
        yield "Overdriven by 20 dB", self.errors(amplified(clip, 20) for clip in clips)

    def context(self) -> Iterator[tuple[str, str]]:
        rolling = self.errors(self.sentences, before=None)
        yield (
            f"Errors over {len(self.sentences)} takes in a row",
            f"{rolling}; without context {self.errors(self.sentences)}",
        )

    def glossary(self) -> Iterator[tuple[str, str]]:
        missed, missed_plain, count, glossary = 0, 0, 0, ""
        for block in term_blocks():
            glossary, count = as_glossary([term for term, _ in block]), count + len(block)
            missed += sum(term.lower() not in self.hear(clip, prompt=glossary).lower() for term, clip in block)
            missed_plain += sum(term.lower() not in self.hear(clip).lower() for term, clip in block)
        yield f"Rare terms missed, of {count}", f"{missed}; without the glossary {missed_plain}"
        primed, plain = self.errors(self.sentences, prompt=glossary), self.errors(self.sentences)
        yield f"Errors on speech with none of them ({len(self.sentences)})", f"{primed}; without the glossary {plain}"

    def joined(self) -> Iterator[tuple[str, str]]:
        """Whisper skips most where the voice and the subject change. The language is given."""
        for name, clips in (("English", self.sentences), ("other languages", self.foreign)):
            groups = [[clip for clip in clips if clip.language == code] for code in {clip.language for clip in clips}]
            takes = [join(group, sum(clip.seconds for clip in group)) for group in groups]
            as_one, alone = (
                error_rate((c, self.hear(c, language=c.language)) for c in each) for each in (takes, clips)
            )
            yield (
                f"Errors on clips joined into one take, {name} ({len(clips)})",
                f"{as_one:.2f}%; one by one {alone:.2f}%",
            )


def main(
    folder: Annotated[Path, typer.Argument(help="Holds manifest.tsv and the clips it names.", exists=True)],
    model: str = "small",
    threads: int = 2,
    half: Annotated[str, typer.Option(help="Which speakers: report, tune or all.")] = "report",
    part: Annotated[list[Part] | None, typer.Option(help="Measure only this; may be repeated.")] = None,
) -> None:
    clips = read_corpus(folder)
    english = [clip for clip in clips if clip.language == "en"]
    words = [clip for clip in english if " " not in clip.text]
    sentences = [clip for clip in english if " " in clip.text and half in (clip.half, "all")]
    foreign = [clip for clip in clips if clip.text and clip.language != "en" and half in (clip.half, "all")]
    with Desktop() as desktop, Socket(Daemon(desktop, "--model", model, "--threads", str(threads))) as socket:
        run = Run(socket, model, threads, [clip for clip in clips if not clip.text], words, sentences, foreign)
        print("| Measure | Result |\n|---|---|")
        for each in part or Part:
            for measure, result in getattr(run, each)():
                print(f"| {measure} | {result} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
