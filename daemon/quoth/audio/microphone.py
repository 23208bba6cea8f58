"""Microphone capture."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream

from quoth.errors import QuothError
from quoth.recognition import Floats

BLOCK_SECONDS = 0.02
# Bluetooth headsets take a second or two to wake.
STALL_SECONDS = 3.0

# When its source is unplugged, PipeWire would otherwise move the stream to whatever is playing.
os.environ.setdefault("PIPEWIRE_ALSA", "{ node.dont-reconnect=true node.name=quoth application.name=Quoth }")


@dataclass(frozen=True)
class Capture:
    sample_rate: int
    _blocks: MemoryObjectReceiveStream[Floats]

    async def read(self) -> Floats:
        with anyio.move_on_after(STALL_SECONDS):
            return await self._blocks.receive()
        raise QuothError("microphone_lost", "The microphone sends no audio; check that it is connected.")

    def read_waiting(self) -> list[Floats]:
        return [self._blocks.receive_nowait() for _ in range(self._blocks.statistics().current_buffer_used)]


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


@asynccontextmanager
async def open_microphone(name: str | None) -> AsyncIterator[Capture]:
    """Capture in the device's own rate and channels, which every device can do. No block is dropped."""
    send, receive = anyio.create_memory_object_stream[Floats](float("inf"))
    # anyio's way in from a thread waits for the loop, which an audio callback must never do.
    loop = asyncio.get_running_loop()

    def on_block(block: Floats, *_: object) -> None:
        loop.call_soon_threadsafe(send.send_nowait, block.mean(axis=1))

    def start() -> Any:
        device, portaudio = find_microphone(name), _portaudio()
        rate = device["default_samplerate"]
        try:
            stream = portaudio.InputStream(
                device=device["index"],
                samplerate=rate,
                channels=min(device["max_input_channels"], 2),
                blocksize=round(rate * BLOCK_SECONDS),
                callback=on_block,
            )
            stream.start()
        except portaudio.PortAudioError:
            raise QuothError(
                "no_microphone",
                f"The microphone '{device['name']}' would not open; check that PipeWire is running.",
            ) from None
        return stream

    with send, receive:
        stream = await anyio.to_thread.run_sync(start)
        try:
            yield Capture(int(stream.samplerate), receive)
        finally:
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(stream.close)
