"""`quoth transcribe`."""

import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from quoth.audio.files import AudioFile, open_audio
from quoth.dictation.context import Context
from quoth.dictation.formats import FORMATS
from quoth.dictation.options import TakeOptions, parse
from quoth.dictation.take import Recording, Take
from quoth.engines.load import load_engine, prepare_engine
from quoth.errors import QuothError, explain
from quoth.progress import progress_bar
from quoth.recognition import Engine
from quoth.recording import LANES, transcribe_recording
from quoth.settings import Settings

# A shorter file has too few segments to keep the lanes busy, and gets all threads for each pass.
LANES_FROM_SECONDS = 40


def transcribe_files(paths: list[Path], settings: Settings, prompt: str | None, output: str) -> int:
    """Returns the exit status. A bad file is reported, and the others are still done."""
    options, defaults = parse(TakeOptions, {"prompt": prompt}), settings.take_defaults()
    engine: Engine | None = None
    status = 0
    for number, path in enumerate(paths):
        try:
            with closing(open_audio(path)) as file:
                if engine is None:
                    prepare_engine(settings.engine_order())
                    lanes = LANES if (file.seconds or LANES_FROM_SECONDS) >= LANES_FROM_SECONDS else 1
                    engine = load_engine(settings.engine_order(), lanes)
                    engine.info.check_languages(settings.language)
                take = Take(number, options, defaults, Context(), Recording(timestamps=output != "text"))
                _transcribe(engine, take, file, settings, output)
        except BrokenPipeError:
            raise
        except (QuothError, OSError) as error:
            problem = explain(error)
            if problem.code not in ("bad_audio", "system"):
                raise
            print(problem, file=sys.stderr)
            status = 1
    return status


def _transcribe(engine: Engine, take: Take, file: AudioFile, settings: Settings, output: str) -> None:
    with progress_bar(transient=True) as bar:
        task = bar.add_task(Path(file.name).name, total=file.seconds)
        finals = transcribe_recording(engine, take, settings.vad, file, lambda done: bar.update(task, completed=done))
        pieces = FORMATS[output](file.name, finals)
        if bar.disable or not sys.stdout.isatty():
            _write(pieces)
        else:  # the bar and the text would share a line
            held: list[str] = []
            try:
                held.extend(pieces)
            finally:
                bar.stop()
                _write(iter(held))
    file.check_whole()


def _write(pieces: Iterator[str]) -> None:
    for piece in pieces:
        print(piece, end="", flush=True)
