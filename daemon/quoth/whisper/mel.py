"""Whisper's log-mel spectrogram."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from quoth.recognition import SAMPLE_RATE, Floats

WINDOW_SAMPLES = 30 * SAMPLE_RATE
FFT_SIZE = 400
HOP = 160
FRAMES = WINDOW_SAMPLES // HOP
DYNAMIC_RANGE = 8.0  # in powers of ten, below the loudest bin

_HANN = np.hanning(FFT_SIZE + 1)[:-1].astype(np.float32)


@cache
def _filters(bands: int) -> Floats:
    """Triangles of equal area on Slaney's scale: linear to 1 kHz (15 mel), logarithmic above."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2 / 1000) / step, bands + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * step))
    bins = np.fft.rfftfreq(FFT_SIZE, 1 / SAMPLE_RATE)
    corners = sliding_window_view(edges, 3)
    return np.array([np.interp(bins, c, [0, 2 / (c[2] - c[0]), 0]) for c in corners], np.float32)


def log_mel(audio: Floats, bands: int, peak: float | None = None) -> Floats:
    """The features of a 30 s window that opens with `audio`, shaped (bands, FRAMES).

    With `peak`, the audio is amplified so that its loudest bin has that log10 power. The
    padding, which lies a fixed distance below the peak, is then the same for all audio.
    """
    # Frames of pure padding are filled in below instead of being transformed.
    padded = np.pad(audio, (0, FFT_SIZE))[:WINDOW_SAMPLES]
    windows = sliding_window_view(np.pad(padded, FFT_SIZE // 2, "reflect"), FFT_SIZE)[::HOP][:FRAMES]
    spectrum = np.fft.rfft(windows * _HANN)
    power = _filters(bands) @ (spectrum.real**2 + spectrum.imag**2).T
    if peak is not None:
        power *= 10**peak / max(power.max(), 1e-20)
    floor = max(float(power.max()) / 10**DYNAMIC_RANGE, 1e-10)
    features = np.full((bands, FRAMES), np.log10(floor), np.float32)
    features[:, : len(windows)] = np.log10(np.maximum(power, floor))
    features += 4
    features /= 4
    return features
