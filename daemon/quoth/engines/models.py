"""Where models come from, and the cache of prepared ones."""

import errno
import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from quoth.errors import QuothError
from quoth.paths import cache_dir

# Raise this whenever prepared files change; models are then prepared again.
CACHE_VERSION = 3

NAMES = (
    *("tiny", "tiny.en", "base", "base.en", "small", "small.en", "medium", "medium.en"),
    *("large-v2", "large-v3", "large-v3-turbo"),
)
DESCRIPTIONS = ("config.json", "generation_config.json", "tokenizer.json")
WEIGHTS = "model.safetensors"


def prepared_root() -> Path:
    return cache_dir() / f"models-v{CACHE_VERSION}"


@dataclass(frozen=True)
class Model:
    name: str
    source: str | Path  # a Hugging Face id, or a folder

    @classmethod
    def named(cls, name: str) -> "Model":
        if (short := name.lower()) in NAMES:
            return cls(short, f"openai/whisper-{short}")
        if (folder := Path(name).expanduser()).is_dir():
            return cls(name, folder.resolve())
        if re.fullmatch(r"\w[\w.-]*/[\w.-]+", name):
            return cls(name, name)
        raise QuothError(
            "bad_model",
            f"'{name}' is not a model: give auto, {', '.join(NAMES)}, a Hugging Face id or a folder.",
        )

    @property
    def prepared(self) -> Path:
        if isinstance(self.source, str):
            return prepared_root() / self.source.replace("/", "--")
        # New weights in the same folder are a new model.
        files = [(path, path.stat().st_size, path.stat().st_mtime_ns) for path in self.source.glob(WEIGHTS)]
        digest = hashlib.sha256(repr(sorted(files)).encode()).hexdigest()[:12]
        return prepared_root() / f"{self.source.name}-{digest}"

    def checkpoint(self) -> Path:
        """The folder with the original weights, which are downloaded only if they are not on disk."""
        folder = self.source if isinstance(self.source, Path) else _download(self.source)
        if missing := _missing(folder):
            raise QuothError(
                "bad_model",
                f"The model {self.name} has no {missing}; Quoth needs Whisper in Hugging Face's layout.",
            )
        return folder

    def prepare(self, threads: int) -> None:
        from quoth.engines.cpu.prepare import STEPS, prepare
        from quoth.progress import progress_bar

        with building(self.prepared) as scratch:
            if not scratch:
                return
            source = self.checkpoint()
            try:
                with progress_bar() as bar:
                    for _ in bar.track(prepare(source, scratch, threads), STEPS, description=f"Preparing {self.name}"):
                        pass
            except (OSError, QuothError):
                raise
            except Exception as error:
                raise QuothError("bad_model", f"The model in {source} is damaged ({error!r}); replace it.") from None

    def remove(self) -> bool:
        """Delete what Quoth prepared, and say whether there was any."""
        found = self.prepared.exists()
        if found:
            shutil.rmtree(self.prepared)
        return found


@contextmanager
def building(target: Path) -> Iterator[Path | None]:
    """A folder to fill, which becomes `target` whole or not at all; None if another process has built it."""
    from filelock import FileLock

    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.parent / ".lock"):
        if target.exists():
            yield None
            return
        for stale in target.parent.glob(".unfinished-*"):
            shutil.rmtree(stale)
        with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=target.parent) as scratch:
            try:
                yield Path(scratch)
            except OSError as error:
                # numpy reports a short write with no number, and few writes name their file.
                number = error.errno or errno.ENOSPC
                raise OSError(number, os.strerror(number), error.filename or target) from None
            Path(scratch).rename(target)


def _download(repository: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    weights = try_to_load_from_cache(repository, WEIGHTS)
    if isinstance(weights, str) and not _missing(Path(weights).parent):
        return Path(weights).parent
    try:
        files = [hf_hub_download(repository, name) for name in (*DESCRIPTIONS, WEIGHTS)]
    except Exception as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise QuothError(
            "download_failed", f"Could not download {repository} ({cause}); check the name and the network."
        ) from None
    return Path(files[-1]).parent


def _missing(folder: Path) -> str | None:
    return next((name for name in (WEIGHTS, *DESCRIPTIONS) if not (folder / name).is_file()), None)
