"""The process that holds the microphone.

When the sound server dies, PortAudio can spin for ever and flood standard error. Only killing it helps.
It is sent ("find" | "open", name) or ("close", None), and answers each; audio comes as bytes in between.
"""

import os
import threading
from contextlib import suppress
from queue import SimpleQueue
from types import ModuleType
from typing import Any

from quoth.errors import QuothError, explain
from quoth.pipes import Parent

BLOCK_SECONDS = 0.02


def _portaudio() -> ModuleType:
    try:
        import sounddevice
    except OSError:
        raise QuothError("no_microphone", "PortAudio is missing; install libportaudio2 or portaudio.") from None
    module: ModuleType = sounddevice
    return module


def find_microphone(name: str | None) -> dict[str, Any]:
    """PortAudio's description of the input device with `name` in its name, or of the default one."""
    portaudio = _portaudio()
    with suppress(ValueError, portaudio.PortAudioError):
        return dict(portaudio.query_devices(name, "input"))
    # PortAudio lists devices once, and this one may have come since.
    portaudio._terminate()
    portaudio._initialize()
    with suppress(ValueError, portaudio.PortAudioError):
        return dict(portaudio.query_devices(name, "input"))
    inputs = [device["name"] for device in portaudio.query_devices() if device["max_input_channels"]]
    if name and inputs:
        raise QuothError("no_microphone", f"No single microphone matches '{name}'; choose from: {', '.join(inputs)}.")
    raise QuothError("no_microphone", "No microphone was found; connect one and check that PipeWire is running.")


def _start(name: str | None, outbox: SimpleQueue[object]) -> Any:
    """In the device's own rate and channels, which every device can do."""
    device, portaudio = find_microphone(name), _portaudio()
    rate, channels = device["default_samplerate"], min(device["max_input_channels"], 2)
    try:
        stream = portaudio.RawInputStream(
            device=device["index"],
            samplerate=rate,
            channels=channels,
            blocksize=round(rate * BLOCK_SECONDS),
            callback=lambda block, *_: outbox.put(bytes(block)),
        )
        outbox.put((int(stream.samplerate), channels))
        stream.start()
    except portaudio.PortAudioError:
        problem = f"The microphone '{device['name']}' would not open; check that PipeWire is running."
        raise QuothError("no_microphone", problem) from None
    return stream


def main() -> None:
    # When its source is unplugged, PipeWire would otherwise move the stream to whatever is playing.
    os.environ.setdefault("PIPEWIRE_ALSA", "{ node.dont-reconnect=true node.name=quoth application.name=Quoth }")
    parent, outbox, stream = Parent(), SimpleQueue[object](), None

    def send_all() -> None:
        """On a thread, so that the audio callback never waits for the daemon, and no block is dropped."""
        while True:
            parent.send(outbox.get())

    threading.Thread(target=send_all, daemon=True).start()
    for command, name in parent.messages():
        try:
            if command == "open":
                stream = _start(name, outbox)
            elif command == "find":
                outbox.put(find_microphone(name)["name"])
            else:
                if stream:
                    stream.close()
                outbox.put(stream := None)
        except Exception as error:
            outbox.put(explain(error))


if __name__ == "__main__":
    main()
