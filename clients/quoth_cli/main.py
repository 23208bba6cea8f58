"""The commands and their flags. Each imports what it needs when it runs, so that all start quickly."""

import io
import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer.completion import completion_init  # type: ignore[attr-defined]

from quoth.errors import explain
from quoth.privacy import keep_private
from quoth_desktop.commands import commands as desktop_commands

app = typer.Typer(
    help="Streaming dictation with Whisper, on this machine.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
models = typer.Typer(help="List, pull and remove models.", rich_markup_mode=None)
app.add_typer(models, name="models")
app.add_typer(desktop_commands)

ModelFlag = Annotated[str | None, typer.Option(help="auto, a name such as small, a Hugging Face id or a folder.")]
EngineFlag = Annotated[str | None, typer.Option(help="auto, cpu, npu or remote.")]
EngineUrlFlag = Annotated[str | None, typer.Option(help="The server for the remote engine; by default FastFlowLM's.")]
ThreadsFlag = Annotated[int | None, typer.Option(help="Threads for the engine; by default one a core, up to 8.")]
LanguageFlag = Annotated[str | None, typer.Option(help="A code such as de, or several to choose among: de,en.")]
PromptFlag = Annotated[str | None, typer.Option(help="Terms or style for the model, in place of the glossary.")]


class Format(StrEnum):
    text = "text"
    json = "json"
    srt = "srt"
    vtt = "vtt"


@app.command()
def serve(
    host: Annotated[str | None, typer.Option(help="By default 127.0.0.1; beyond loopback it needs TLS.")] = None,
    port: Annotated[int | None, typer.Option(help="By default 7868, or a free one if that is taken.")] = None,
    model: ModelFlag = None,
    engine: EngineFlag = None,
    engine_url: EngineUrlFlag = None,
    threads: ThreadsFlag = None,
    log_level: Annotated[str | None, typer.Option(help="info adds timings, and never text.")] = None,
    log_transcripts: Annotated[bool, typer.Option("--log-transcripts", help="Log dictated text.")] = False,
) -> None:
    """Run the daemon."""
    from quoth.daemon import run_daemon
    from quoth.live_settings import LiveSettings

    run_daemon(
        LiveSettings(
            host=host,
            port=port,
            model=model,
            engine=engine,
            engine_url=engine_url,
            threads=threads,
            log_level=log_level,
            log_transcripts=log_transcripts or None,
        )
    )


@app.command()
def listen(language: LanguageFlag = None, prompt: PromptFlag = None) -> None:
    """Print what the microphone hears, until Ctrl-C."""
    from quoth_cli.listen import listen

    raise typer.Exit(listen(language, prompt))


@app.command()
def transcribe(
    files: Annotated[list[Path], typer.Argument(help="Audio or video files; - is standard input.")],
    language: LanguageFlag = None,
    prompt: PromptFlag = None,
    output: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.text,
    model: ModelFlag = None,
    engine: EngineFlag = None,
    engine_url: EngineUrlFlag = None,
    threads: ThreadsFlag = None,
) -> None:
    """Transcribe files. Needs no daemon."""
    from quoth.settings import load_settings
    from quoth_cli.transcribe import transcribe_files

    settings = load_settings(language=language, model=model, engine=engine, engine_url=engine_url, threads=threads)
    raise typer.Exit(transcribe_files(files, settings, prompt, output))


@app.command()
def token(
    transcribe_only: Annotated[
        bool, typer.Option("--transcribe-only", help="One that cannot open or watch the microphone.")
    ] = False,
) -> None:
    """Print the API token."""
    from quoth.access import read_token, transcribe_only_token

    print(transcribe_only_token(read_token()) if transcribe_only else read_token())


@app.command()
def status() -> None:
    """Show the daemon's state."""
    from quoth_client.connection import daemon_address, get

    state = get("/v1/status")
    print(f"status   {state['status']}", f"state    {state['state']}", sep="\n")
    print(f"model    {state['model']}" + (f" ({state['reason']})" if state["reason"] else ""))
    print(f"engine   {state['engine']}" + (f" ({state['engine_reason']})" if state["engine_reason"] else ""))
    print(f"address  {daemon_address()}")
    if state["problem"]:
        print(f"problem  {state['problem']}")


@app.command()
def last() -> None:
    """Print the latest microphone take, if it is under five minutes old."""
    from quoth_client.connection import get

    if text := get("/v1/last")["text"].strip():
        print(text)
    else:
        print("Nothing was dictated in the last five minutes.", file=sys.stderr)


@app.command("open")
def open_page() -> None:
    """Open the dictation pad in a browser."""
    from quoth_browser.launch import open_page

    open_page()


@app.command()
def doctor(
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    report: Annotated[
        Path | None, typer.Option(help="Also time the NPU, and write a report with no private data to this file.")
    ] = None,
) -> None:
    """Check every part, and name each fix."""
    from quoth_cli.doctor import doctor

    raise typer.Exit(doctor(as_json, report))


@app.command()
def setup(
    remove: Annotated[bool, typer.Option("--remove", help="Undo it.")] = False,
    npu: Annotated[bool, typer.Option("--npu", help="Instead, set the system's limits for the NPU, by sudo.")] = False,
) -> None:
    """Install the service, autostart, shell completions and the GNOME extension."""
    from quoth_cli import setup

    if npu:
        setup.set_up_npu(remove)
    else:
        setup.remove() if remove else setup.install()


@models.callback(invoke_without_command=True)
def list_by_default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        list_models()


@models.command("list")
def list_models() -> None:
    """Show the models, and which are ready."""
    from quoth_cli.models import list_models

    list_models()


@models.command()
def pull(
    name: Annotated[str | None, typer.Argument(help="By default, the model in the settings.")] = None,
) -> None:
    """Download a model and prepare it."""
    from quoth.settings import load_settings
    from quoth_cli.models import pull_model

    pull_model(load_settings(model=name))


@models.command()
def kernels() -> None:
    """Download FastFlowLM's kernels for the NPU."""
    from quoth_cli.models import pull_kernels

    pull_kernels()


@models.command()
def remove(name: str) -> None:
    """Delete a prepared model."""
    from quoth_cli.models import remove_model

    remove_model(name)


def main() -> None:
    keep_private()
    completion_init()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # no other encoding holds every language
    try:
        sys.exit(app(standalone_mode=False))
    except (typer.Abort, KeyboardInterrupt):
        sys.exit(130)
    except typer.TyperException as error:
        print(error.format_message(), file=sys.stderr)
        sys.exit(2)
    except BrokenPipeError:
        os._exit(0)  # whoever was reading has had enough
    except Exception as error:
        print(explain(error), file=sys.stderr)
        sys.exit(1)
