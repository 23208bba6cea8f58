"""Generated sounds that are not speech, and speech made hard to hear."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from bench.corpus import Clip
from quoth.recognition import SAMPLE_RATE, Floats

_SECONDS = 4


def generated_noises(seed: int = 0) -> Iterator[Clip]:
    """Hum, hiss, clicks, beeps and chords, each loud and faint."""
    random, time = np.random.default_rng(seed), np.arange(_SECONDS * SAMPLE_RATE) / SAMPLE_RATE

    def coloured(slope: float) -> ArrayLike:
        spectrum = np.fft.rfft(random.standard_normal(len(time)))
        return np.fft.irfft(spectrum / np.arange(1, len(spectrum) + 1) ** slope)

    def struck(times: int, decay: float, pitch: float = 0) -> ArrayLike:
        sound = np.zeros_like(time)
        for start in random.uniform(0.1, _SECONDS - 0.3, times):
            since, note = np.maximum(time - start, 0), pitch * 2 ** (random.integers(12) / 12)
            ring = harmonics(note) if pitch else random.standard_normal(len(time))
            sound += (since > 0) * np.exp(-since / decay) * ring
        return sound

    def harmonics(pitch: float) -> Floats:
        return np.asarray(sum(np.sin(2 * np.pi * pitch * n * time) / n for n in range(1, 8)), np.float32)

    sounds = {
        "hum at 50 Hz": harmonics(50),
        "hum at 60 Hz": harmonics(60),
        "buzz": harmonics(random.uniform(100, 220)),
        "white hiss": coloured(0),
        "pink hiss": coloured(0.5),
        "rumble": coloured(1),
        "one click": struck(1, 0.003),
        "typing": struck(25, 0.006),
        "knocks": struck(4, 0.04, 90),
        "notes": struck(10, 0.4, 220),
        "beeps": np.sin(2 * np.pi * 880 * time) * (time % 0.8 < 0.3),
    }
    for name, sound in sounds.items():
        for peak in (0.5, 0.01):
            audio = np.asarray(sound, np.float32)
            yield Clip(f"{name} at {peak}", "noise", "", "", audio * (peak / float(np.abs(audio).max())))


def with_noise(clip: Clip, noise: Floats, decibels: float) -> Clip:
    """`decibels` is the ratio of the speech's power to the noise's."""
    noise = np.resize(noise, len(clip.audio))
    mixed = clip.audio + noise * float(clip.audio.std() / noise.std() / 10 ** (decibels / 20))
    return replace(clip, audio=np.divide(mixed, max(1.0, float(np.abs(mixed).max()))))


def amplified(clip: Clip, decibels: float) -> Clip:
    """From full scale; above it, the peaks are clipped."""
    gain = 10 ** (decibels / 20) / float(np.abs(clip.audio).max())
    return replace(clip, audio=np.clip(clip.audio * gain, -1, 1))
