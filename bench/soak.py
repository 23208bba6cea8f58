"""python -m bench.soak: whether memory, descriptors and time stay in proportion under long use."""

import subprocess
import time
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import Annotated

import av
import numpy as np
import psutil
import typer

from bench.daemon import QUOTH, Daemon
from bench.desktop import Desktop
from bench.drivers import Socket
from bench.voices import say
from quoth.recognition import SAMPLE_RATE, Floats

SENTENCES = (
    "Please send the report to the office before Friday.",
    "The weather will be cold and windy tomorrow.",
    "Every evening the keeper climbed the stairs to light the lamp.",
    "Yes.",
    "His daughter carried a basket with bread, cheese and apples, and a bottle of milk for the cat.",
)
# The first fifth of a run warms up. The second is then compared with the last.
STAGES = 5


class Part(StrEnum):
    takes = "takes"
    long = "long"
    file = "file"


class Watch:
    def __init__(self, process: psutil.Process) -> None:
        self._process = process
        self._marks: list[tuple[float, float, int]] = []

    def mark(self) -> None:
        processes = [self._process, *self._process.children(recursive=True)]
        megabytes = sum(each.memory_info().rss for each in processes) / 1e6
        self._marks.append((time.monotonic(), megabytes, sum(each.num_fds() for each in processes)))

    def row(self, measure: str) -> str:
        warm, second, *_, last_but_one, last = self._marks
        memory = f"{warm[1]:.0f} to {last[1]:.0f} MB ({last[1] / warm[1] - 1:+.1%})"
        stages = f"{second[0] - warm[0]:.1f} and {last[0] - last_but_one[0]:.1f} s"
        return f"| {measure} | {memory} | {warm[2]} to {last[2]} | {stages} |"


def minute(spoken_seconds: float) -> Floats:
    """Speech, then faint hiss."""
    audio = np.random.default_rng(0).standard_normal(60 * SAMPLE_RATE, np.float32) / 3000
    pause = np.zeros(SAMPLE_RATE // 2, np.float32)
    speech = np.concatenate([piece for sentence in SENTENCES for piece in (say(sentence), pause)])
    spoken = round(spoken_seconds * SAMPLE_RATE)
    audio[:spoken] += np.resize(speech, spoken)
    return audio.astype(np.float32)


def takes(daemon: Daemon, count: int) -> str:
    """Every fifth is on a new connection, and every fiftieth from the microphone."""
    watch = Watch(daemon.processes()[0])
    for number in range(len(SENTENCES), count + 1, len(SENTENCES)):
        with Socket(daemon) as socket:
            for sentence in SENTENCES:
                from_microphone = number % 50 == 0 and sentence == "Yes."
                assert (socket.speak if from_microphone else socket.dictate)(say(sentence)).text
            if number % (count // STAGES) == 0:
                watch.mark()
    return watch.row(f"{count} takes")


def long(daemon: Daemon, hours: int) -> str:
    watch, audio = Watch(daemon.processes()[0]), minute(60)
    with Socket(daemon) as socket:
        socket.send("start")
        for minutes in range(1, 60 * hours + 1):
            socket.stream(audio)
            while minutes > 1 and socket.until("final")[-1]["end"] < 60 * (minutes - 1):
                pass
            if minutes % (60 * hours // STAGES) == 0:
                watch.mark()
        socket.send("stop")
        words = len(socket.until("done")[-1]["text"].split())
    return watch.row(f"One take of {hours} hours, {words} words")


def file(desktop: Desktop, flags: list[str], hours: int, spoken_seconds: float) -> str:
    path = str(desktop.home / "long.flac")
    with av.open(path, "w") as container:
        stream = container.add_stream("flac", rate=SAMPLE_RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(minute(spoken_seconds)[None], "flt", "mono")
        frame.sample_rate = SAMPLE_RATE
        for each in (*[frame] * 60 * hours, None):
            container.mux(stream.encode(each))
    process = desktop.spawn(QUOTH, "transcribe", path, "--format", "srt", *flags, stdout=subprocess.PIPE)
    watch = Watch(psutil.Process(process.pid))
    # The last mark comes a little early, while the process is still there.
    marks = [60 * hours * stage // STAGES - 5 for stage in range(1, STAGES + 1)]
    for minutes in _minutes_done(process.stdout or ()):
        if marks and minutes >= marks[0]:
            marks.pop(0)
            watch.mark()
    return watch.row(f"A file of {hours} hours, {spoken_seconds:.0f} s of speech a minute")


def _minutes_done(subtitles: Iterable[bytes]) -> Iterator[int]:
    return (60 * int(line[:2]) + int(line[3:5]) for line in subtitles if b" --> " in line)


def main(
    model: str = "base",
    part: Annotated[list[Part] | None, typer.Option(help="Run only this; may be repeated.")] = None,
    spoken_seconds: Annotated[float, typer.Option(help="Speech in each minute of the file.")] = 10,
) -> None:
    parts, flags = part or list(Part), ["--model", model]
    print("| Load | Memory after warm-up | Descriptors | Second and last fifth |\n|---|---|---|---|")
    with Desktop() as desktop:
        desktop.start_bus()
        desktop.start_sound()
        daemon = Daemon(desktop, *flags)
        if Part.takes in parts:
            print(takes(daemon, 1000), flush=True)
        if Part.long in parts:
            print(long(daemon, 2), flush=True)
        if Part.file in parts:
            print(file(desktop, flags, 10, spoken_seconds), flush=True)


if __name__ == "__main__":
    typer.run(main)
