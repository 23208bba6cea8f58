"""Synthetic speech, the same on every run."""

from functools import cache

import numpy as np
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

from quoth.recognition import SAMPLE_RATE, Floats

VOICES = (
    "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "en/en_US/john/medium/en_US-john-medium.onnx",
    "en/en_GB/cori/high/en_GB-cori-high.onnx",
)


@cache
def _voice(name: str) -> PiperVoice:
    model, config = (hf_hub_download("rhasspy/piper-voices", name + ending) for ending in ("", ".json"))
    return PiperVoice.load(model, config)


@cache
def say(text: str, voice: str = VOICES[0]) -> Floats:
    chunks = _voice(voice).synthesize(text, SynthesisConfig(noise_scale=0, noise_w_scale=0, volume=0.5))
    audio = np.concatenate([chunk.audio_float_array for chunk in chunks])
    return np.asarray(soxr.resample(audio, _voice(voice).config.sample_rate, SAMPLE_RATE))
