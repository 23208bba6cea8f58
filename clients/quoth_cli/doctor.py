"""`quoth doctor`: checks every part, also after one has failed."""

import json
import platform
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

import anyio
from rich.console import Console
from rich.text import Text

from quoth.access import find_address
from quoth.audio.recorder import find_microphone
from quoth.engines.choice import choose_model
from quoth.engines.npu import checks as npu
from quoth.engines.remote.server import Server
from quoth.errors import QuothError, explain
from quoth.findings import Finding
from quoth.settings import Settings, load_settings
from quoth_client.connection import get
from quoth_desktop import checks as desktop
from quoth_desktop.bus import session_bus
from quoth_gnome import package as gnome

_STYLES = {"ok": "green", "absent": "dim", "failed": "bold red"}
# Their messages can name the user's files, devices, servers and words.
_PERSONAL_PARTS = ("config", "daemon", "microphone", "model", "remote")


def doctor(as_json: bool, report: Path | None) -> int:
    """Returns the exit status."""
    findings = list(_all_findings(timed=report is not None))
    if as_json:
        print(json.dumps({"checks": [asdict(finding) for finding in findings]}, indent=1))
    else:
        console = Console(soft_wrap=True)
        for each in findings:
            fix = f"\n{'':26}Fix: {each.fix}" if each.fix else ""
            rest = f"{each.part:18}{each.detail}{fix}", "dim" if each.state == "absent" else ""
            console.print(Text.assemble((f"{each.state:8}", _STYLES[each.state]), rest))
    if report:
        shared = [Finding(f.part, f.state, "") if f.part in _PERSONAL_PARTS else f for f in findings]
        about = {"quoth": version("quoth"), "python": platform.python_version(), "machine": platform.machine()}
        text = json.dumps(about | {"checks": [asdict(finding) for finding in shared]}, indent=1)
        report.write_text(text.replace(f"{Path.home()}/", "~/") + "\n")
    return int(any(finding.state == "failed" for finding in findings))


def _all_findings(timed: bool) -> Iterator[Finding]:
    try:
        settings = load_settings()
        yield Finding("config", "ok", "valid")
    except (QuothError, OSError) as error:
        settings = Settings()
        yield Finding.of("config", explain(error))
    checks: dict[str, Callable[[], Iterable[Finding]]] = {
        "daemon": _daemon,
        "microphone": lambda: [Finding("microphone", "ok", find_microphone(settings.microphone)["name"])],
        "bus": lambda: [anyio.run(_bus)],
        "remote" if settings.engine == "remote" else "model": lambda: [_model(settings)],
        "desktop": desktop.findings,
        "gnome": gnome.findings,
        "npu": lambda: npu.findings(settings.engine_order(), timed),
    }
    for part, check in checks.items():
        try:
            yield from check()
        except Exception as error:
            yield Finding.of(part, explain(error))


def _daemon() -> Iterator[Finding]:
    if not find_address():
        yield Finding(
            "daemon", "absent", "not running", "The hotkey starts it after `quoth setup`; or run `quoth serve`."
        )
        return
    status = get("/v1/status")
    detail = f"{status['status']}, with {status['model']} on the {status['engine']} engine"
    yield Finding("daemon", "failed" if status["problem"] else "ok", detail, status["problem"])


async def _bus() -> Finding:
    async with session_bus():
        return Finding("bus", "ok", "the session bus answers")


def _model(settings: Settings) -> Finding:
    if settings.engine == "remote":
        return Finding("remote", "ok", f"{Server(settings.engine_order()).name} answers")
    choice = choose_model(settings.engine_order())
    if not choice.model.prepared.exists():
        return Finding("model", "absent", f"{choice.model.name} is not prepared yet", "Run `quoth models pull`.")
    return Finding("model", "ok", f"{choice.model.name} ({choice.reason})")
