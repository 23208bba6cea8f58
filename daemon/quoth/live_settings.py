"""The daemon's settings, which follow the config file while it runs."""

from typing import Any

from quoth.errors import QuothError, explain
from quoth.paths import config_file
from quoth.privacy import log, set_logging
from quoth.settings import Settings, load_settings

# What the engine and the port were set up with.
NEEDS_RESTART = (
    *("model", "engine", "engine_url", "engine_key", "engine_certificate", "npu_generation", "threads"),
    *("host", "port", "tls_certificate", "tls_key"),
)


class LiveSettings:
    def __init__(self, **flags: Any) -> None:
        self._flags = flags
        self._stamp = _stamp()
        self.at_start = load_settings(**flags)
        self.problem = ""
        self._adopt(self.at_start)

    def refresh(self) -> None:
        """A file that cannot be used leaves the last good settings in force."""
        if self._stamp == (stamp := _stamp()):
            return
        self._stamp = stamp
        try:
            self._adopt(load_settings(**self._flags))
            changed = [name for name in NEEDS_RESTART if getattr(self.current, name) != getattr(self.at_start, name)]
            self.problem = f"Restart Quoth to apply the new {' and '.join(changed)}." if changed else ""
        except (QuothError, OSError) as error:
            self.problem = f"{explain(error)} The last good settings stay in force."
        if self.problem:
            log.warning("%s", self.problem)

    def _adopt(self, settings: Settings) -> None:
        self.current, self.defaults = settings, settings.take_defaults()
        set_logging(settings.log_level, settings.log_transcripts)


def _stamp() -> object:
    try:
        status = config_file().stat()
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns, status.st_size
