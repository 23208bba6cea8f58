"""python -m bench.gnome: the time from a final on the bus to its text in a field, under GNOME Shell 48."""

import sys
import time
from contextlib import closing

import numpy as np
import typer

from bench.desktop import wait_for
from bench.gnome_script import Script
from bench.gnome_shell import Gnome, MissingRigError
from bench.gnome_windows import Field

SENTENCE = " Please send the report to the office before Friday."
FIELDS = {"GTK 4, input method": (4, False), "GTK 3, input method": (3, False), "GTK 3 on Xwayland, pasted": (3, True)}
# Until the clipboard is back and the screen is still, as between real takes.
REST_SECONDS = 0.3


def time_final(script: Script, field: Field) -> float:
    """Both ends read the same monotonic clock, so polling adds nothing."""
    expected = field.text + SENTENCE
    script.hold()
    script.partial(SENTENCE)
    script.let_go()
    time.sleep(REST_SECONDS)
    sent = script.finish(SENTENCE)
    wait_for(lambda: field.text == expected)
    return float(next(state["at"] for state in field.states if state["text"] == expected)) - sent


def main(takes: int = typer.Option(30, min=1, help="For each kind of field.")) -> None:
    try:
        gnome = Gnome()
    except MissingRigError as error:
        sys.exit(str(error))
    with gnome:
        gnome.log_in()
        script = Script(gnome)
        print(f"| Final to text in the field ({takes} takes) | Median | p95 | Worst |\n|---|---|---|---|")
        for name, (gtk, x11) in FIELDS.items():
            with closing(Field(gnome, gtk, x11=x11)) as field:
                seconds = [time_final(script, field) for _ in range(takes)]
            figures = (f"{1000 * figure:.1f} ms" for figure in np.percentile(seconds, (50, 95, 100)))
            print(f"| {name} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
