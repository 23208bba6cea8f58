"""The desktop client's commands."""

import typer

from quoth_desktop.remote import COMMANDS, send

commands = typer.Typer()


@commands.command()
def desktop() -> None:
    """Run push-to-talk for KDE, sway, Hyprland or X11."""
    from quoth_desktop.app import run_desktop

    run_desktop()


def _forward(context: typer.Context) -> None:
    raise typer.Exit(send(str(context.info_name)))


for name, summary in COMMANDS.items():
    commands.command(name, help=summary)(_forward)
