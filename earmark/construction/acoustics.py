"""What is measured of a clip: its quality, and how the voice moves."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.util import find_spec
from itertools import pairwise

import numpy as np

from earmark.errors import missing_extra
from earmark.loaders import Row
from earmark.loaders.audio import Samples, resample
from earmark.models.duplex.speech import RATE, Span

_SHORTEST_PAUSE = 0.25
_HOP = 160
_VOICED = 0.8
_HEADROOM = 16_384  # half of the 16-bit range, as the denoiser's samples wrap round if they overshoot


def require_quality_tools() -> None:
    if not all(map(find_spec, ("speechmos", "pyrnnoise", "onnxruntime"))):
        raise missing_extra("build", "Scoring and denoising clips, which --quality-threshold 0 turns off,")


def within_range(samples: Samples) -> Samples:
    """Scaled down if need be, since a 16-bit file would clip."""
    peak = float(np.abs(samples).max(initial=0))
    return samples / np.float32(peak) if peak > 1 else samples


def opinion_score(samples: Samples) -> float:
    """DNSMOS's overall score (P.835), from 1 to 5."""
    from speechmos import dnsmos

    return round(float(dnsmos.run(samples, RATE)["ovrl_mos"]), 2)


def denoised(samples: Samples) -> Samples:
    """Through RNNoise, a small network that is trained on speech."""
    from pyrnnoise import rnnoise

    size, delay = rnnoise.FRAME_SIZE, 2 * rnnoise.FRAME_SIZE
    noisy = resample(samples, RATE, rnnoise.SAMPLE_RATE) * _HEADROOM
    frames = np.pad(noisy, (0, delay + size + -len(noisy) % size)).astype(np.int16).reshape(-1, size)
    state = rnnoise.create()
    try:
        cleaned = np.concatenate([rnnoise.process_mono_frame(state, frame)[0] for frame in frames])
    finally:
        rnnoise.destroy(state)
    restored = resample((cleaned[delay:] / _HEADROOM).astype(np.float32), rnnoise.SAMPLE_RATE, RATE)
    return within_range(restored[: len(samples)])


def measure(samples: Samples, speech: Sequence[Span]) -> Row:
    """Pitch, loudness and pauses. The two halves of the speech are given apart, to show a change."""
    import librosa

    framing = {"frame_length": 640, "hop_length": _HOP}
    power = librosa.feature.rms(y=samples, **framing)[0] ** 2
    pitch = librosa.yin(samples, fmin=60, fmax=600, sr=RATE, **framing)
    # YIN gives every frame a pitch, and pYIN none to some low voices. A voiced frame repeats after its period.
    for frame, period in enumerate(np.rint(RATE / pitch).astype(int)):
        stretch = samples[max(frame * _HOP - 320, 0) : frame * _HOP + 320]
        early, late = stretch[:-period], stretch[period:]
        if early @ late <= _VOICED * np.linalg.norm(early) * np.linalg.norm(late) or power[frame] < power.max() / 300:
            pitch[frame] = np.nan
    times = np.arange(len(power)) * _HOP / RATE
    spoken = np.flatnonzero(np.any([(start <= times) & (times <= end) for start, end in speech], axis=0))
    halves = np.array_split(spoken, 2)
    pauses = [start - end for (_, end), (start, _) in pairwise(speech) if start - end >= _SHORTEST_PAUSE]

    def hertz(frames: Samples, percentile: int = 50) -> int | None:
        voiced = frames[np.isfinite(frames)]
        return round(float(np.percentile(voiced, percentile))) if len(voiced) > len(frames) / 10 else None

    def decibels(frames: Samples) -> int:
        return round(float(10 * np.log10(frames.mean() + 1e-10)))

    return {
        "median_pitch_hz": hertz(pitch[spoken]),
        "pitch_range_hz": [hertz(pitch[spoken], 10), hertz(pitch[spoken], 90)],
        "pitch_by_half_hz": [hertz(pitch[half]) for half in halves],
        "loudness_dbfs": decibels(power[spoken]),
        "loudness_by_half_dbfs": [decibels(power[half]) for half in halves],
        "pauses": len(pauses),
        "longest_pause_seconds": round(max(pauses, default=0), 2),
    }
