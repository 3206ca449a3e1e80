"""What is measured of a clip: its quality, and how the voice moves.

Nothing here may call librosa. Processes that start together can spoil the cache in which numba keeps librosa's compiled
code, and every later call then crashes (https://github.com/numba/numba/issues/10128).
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earmark.errors import missing_extra
from earmark.loaders import Row
from earmark.loaders.audio import Samples, resample
from earmark.models.duplex.speech import RATE, Span

_SHORTEST_PAUSE = 0.25
_FRAME, _HOP = 640, 160
_SHORTEST_PERIOD, _LONGEST_PERIOD = 26, 267  # in samples: 600 Hz and 60 Hz
_DNSMOS_SECONDS, _DNSMOS_FIT = 9.01, (-0.06766283, 1.11546468, 0.04602535)
_VOICED = 0.8
_HEADROOM = 16_384  # half of the 16-bit range, as the denoiser's samples wrap round if they overshoot


def require_quality_tools() -> None:
    if not all(map(find_spec, ("speechmos", "pyrnnoise", "onnxruntime"))):
        raise missing_extra("build", "Scoring and denoising clips, which --quality-threshold 0 turns off,")


def within_range(samples: Samples) -> Samples:
    """Scaled down if need be, since a 16-bit file would clip."""
    peak = float(np.abs(samples).max(initial=0))
    return samples / np.float32(peak) if peak > 1 else samples


@cache
def _dnsmos() -> Any:
    from onnxruntime import InferenceSession

    return InferenceSession((files("speechmos") / "dnsmos_models" / "sig_bak_ovr.onnx").read_bytes())


def opinion_score(samples: Samples) -> float:
    """DNSMOS's overall score (P.835), from 1 to 5, over the windows that its authors take."""
    size = int(_DNSMOS_SECONDS * RATE)
    while len(samples) < size:
        samples = np.tile(samples, 2)
    seconds = range(int(len(samples) // RATE - _DNSMOS_SECONDS) + 1)
    windows = (samples[second * RATE : int((second + _DNSMOS_SECONDS) * RATE)] for second in seconds)
    raw = [_dnsmos().run(None, {"input_1": window[None]})[0][0, 2] for window in windows if len(window) == size]
    return round(float(np.polyval(_DNSMOS_FIT, raw).mean()), 2)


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


def _period(frame: Samples) -> float:
    """By YIN: the first lag at which the frame nearly repeats, or else the best, refined by a parabola."""
    lags = np.arange(1, _LONGEST_PERIOD + 1)
    alike = np.correlate(frame, frame, "full")[_FRAME - 1 :]
    leading = np.cumsum(frame**2)[:_LONGEST_PERIOD]
    leading[0] = 0  # as in librosa, whose figures are in stored prompts
    difference = 2 * (alike[0] - alike[lags]) - leading
    curve = (difference / (np.cumsum(difference) / lags + 1e-300))[_SHORTEST_PERIOD - 1 :]
    falls = np.diff(curve) < 0
    troughs = np.flatnonzero(np.r_[True, falls] & np.r_[~falls, True] & (curve < 0.1))
    best = int(troughs[0] if len(troughs) else curve.argmin())
    before, at, after = curve[best - 1 : best + 2] if 0 < best < len(curve) - 1 else (0, 0, 0)
    slope, bend = (after - before) / 2, after + before - 2 * at
    return _SHORTEST_PERIOD + best - (slope / bend if abs(slope) < abs(bend) else 0)


def measure(samples: Samples, speech: Sequence[Span]) -> Row:
    """Pitch, loudness and pauses. The two halves of the speech are given apart, to show a change."""
    frames = sliding_window_view(np.pad(samples.astype(float), _FRAME // 2), _FRAME)[::_HOP]
    power = np.mean(frames**2, axis=1)
    pitch = RATE / np.array([_period(frame) for frame in frames])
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
