"""Synthetic speech for the bundled samples. Needs espeak-ng, and `pip install piper-tts`."""

from __future__ import annotations

import io
import subprocess
from functools import cache
from typing import Any

import numpy as np
import soundfile

from earmark.loaders.audio import Samples, decode, resample, to_mono

RATE = 16_000
_LJ_SPEECH = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"


@cache
def _piper_voice() -> Any:
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice

    return PiperVoice.load(*(hf_hub_download("rhasspy/piper-voices", _LJ_SPEECH + end) for end in ("", ".json")))


def _tidy(samples: Samples, rate: int) -> Samples:
    samples = resample(samples, rate, RATE)
    loud = np.flatnonzero(np.abs(samples) > 0.01 * np.abs(samples).max())
    return 0.6 * samples[loud[0] : loud[-1] + 1] / np.abs(samples).max()


def piper(text: str, slowness: float = 1.0) -> Samples:
    """Piper's voice trained on the public-domain LJ Speech recordings."""
    from piper import SynthesisConfig

    settings = SynthesisConfig(length_scale=slowness, noise_scale=0.0, noise_w_scale=0.0)
    chunks = list(_piper_voice().synthesize(text, settings))
    return _tidy(np.concatenate([chunk.audio_float_array for chunk in chunks]), chunks[0].sample_rate)


def espeak(text: str, voice: str = "en-us", pitch: int = 50, speed: int = 165) -> Samples:
    command = ["espeak-ng", "-v", voice, "-p", str(pitch), "-s", str(speed), "--stdout", text]
    samples, rate = decode(subprocess.run(command, check=True, capture_output=True).stdout)
    return _tidy(to_mono(samples), rate)


def silence(seconds: float) -> Samples:
    return np.zeros(round(seconds * RATE), dtype=np.float32)


def spaced(*clips: Samples, gap: float = 0.4) -> Samples:
    return np.concatenate([part for clip in clips for part in (silence(gap), clip)][1:])


def encode(samples: Samples, container: str, subtype: str | None = None, rate: int = RATE) -> bytes:
    file = io.BytesIO()
    soundfile.write(file, resample(samples, RATE, rate), rate, format=container, subtype=subtype)
    return file.getvalue()
