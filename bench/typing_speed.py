"""Times the desktop client: `python -m bench.typing_speed [TAKES]`, after `tests/desktop/setup.sh`."""

import sys
import time
from collections.abc import Sequence

import numpy as np
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice

from bench.desktop import wait_for
from bench.typing_rig import X11, KWin, Session, Sway
from bench.typing_windows import Gtk
from quoth.recognition import SAMPLE_RATE, Floats

VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
SENTENCE = "Please send the report to the office before Friday."
WAYS: list[tuple[str, type[Session], dict[str, str]]] = [
    ("sway, input method", Sway, {}),
    ("sway, virtual keyboard", Sway, {"GTK_IM_MODULE": "gtk-im-context-simple"}),
    ("X11, XTEST", X11, {}),
    ("KWin, clipboard", KWin, {}),
]


def speech() -> Floats:
    model, config = (hf_hub_download("rhasspy/piper-voices", VOICE + end) for end in ("", ".json"))
    voice = PiperVoice.load(model, config)
    audio = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(SENTENCE)])
    return np.asarray(soxr.resample(audio / 2, voice.config.sample_rate, SAMPLE_RATE))


def timed(session: Session, command: str) -> float:
    began = time.monotonic()
    session.quoth(command).check_returncode()
    return time.monotonic() - began


def measure(session: Session, window: Gtk, audio: Floats) -> dict[str, float]:
    """The final is timed where it reaches another client of the bus, and the text by the application itself."""
    time.sleep(1)  # or this take would find the last one's input method still open
    before, began = window.text, time.monotonic()
    start = timed(session, "start")
    listening = session.watcher.until("listening")[-1]["at"]
    session.speak(audio).wait()
    stop = timed(session, "stop")
    events = session.watcher.until("done")
    final = [event for event in events if event["type"] == "final" and event["text"]][-1]
    expected = before + events[-1]["text"]
    wait_for(lambda: window.text == expected)
    typed = next(state["at"] for state in window.states() if state.get("text") == expected)
    return {
        "final to field": typed - final["at"],
        "`quoth start` to listening": listening - began,
        "`quoth start`": start,
        "`quoth stop`": stop,
    }


def spread(seconds: Sequence[float]) -> str:
    return f"{1000 * np.median(seconds):.0f} ({1000 * max(seconds):.0f})"


def main(takes: int = 10) -> None:
    audio = speech()
    print(f"Milliseconds: the median of {takes} takes, and the slowest.\n")
    for number, (name, kind, environment) in enumerate(WAYS):
        with kind() as session:
            session.start()
            window = Gtk(session, **environment)
            results = [measure(session, window, audio) for _ in range(takes)]
        if number == 0:
            print("| Way of typing |", " | ".join(results[0]), "|\n|" + "---|" * (1 + len(results[0])))
        cells = (spread([result[column] for result in results]) for column in results[0])
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
