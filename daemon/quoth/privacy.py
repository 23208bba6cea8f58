"""Keeps text and audio out of logs and core dumps."""

import logging
import resource
from contextlib import suppress
from pathlib import Path

log = logging.getLogger("quoth")
# The only logger that is ever handed dictated text.
transcript_log = logging.getLogger("quoth.transcripts")


def keep_private() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # That limit does not bind a crash reporter to which the kernel pipes dumps. This leaves all memory out of them.
    with suppress(FileNotFoundError):  # a kernel without core dumps
        Path("/proc/self/coredump_filter").write_text("0")
    # Libraries log frames, addresses and exceptions with their arguments, so none of them is heard.
    logging.getLogger().addHandler(logging.NullHandler())
    logging.captureWarnings(True)
    log.handlers = [logging.StreamHandler()]
    set_logging("warning", transcripts=False)


def set_logging(level: str, transcripts: bool) -> None:
    log.setLevel(level.upper())
    transcript_log.setLevel(logging.INFO if transcripts else logging.CRITICAL)
