"""Keeps text and audio out of logs and core dumps."""

import logging
import resource

log = logging.getLogger("quoth")
# The only logger that is ever handed dictated text.
transcript_log = logging.getLogger("quoth.transcripts")


def keep_private(level: str = "warning", transcripts: bool = False) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Libraries log frames, addresses and exceptions with their arguments, so none of them is heard.
    logging.getLogger().addHandler(logging.NullHandler())
    log.handlers = [logging.StreamHandler()]
    log.setLevel(level.upper())
    transcript_log.setLevel(logging.INFO if transcripts else logging.CRITICAL)
