"""Where a recording has speech."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np
from numpy.typing import NDArray

from earmark.errors import missing_extra
from earmark.loaders.audio import Samples

# ONNX Runtime, which runs Silero and a build's quality model, would otherwise report its use to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

RATE = 16_000
Span = tuple[float, float]
Levels = NDArray[np.float64]

_FRAME = 256  # 16 ms
_WINDOW = 24  # frames; longer than a syllable
_BANDS = (slice(2, 57), slice(57, 128))  # vowels from 125 Hz, and hissing consonants from 3,500 Hz
_LONGEST_GAP, _SHORTEST_SPEECH = 0.3, 0.15  # seconds
_PADDING = (0.03, 0.05)  # Silero pads by 30 ms, and lets go a little late
# In dB. Speech must somewhere come within the sure range of the peak and clear the noise by the sure margin;
# it then extends for as long as it meets the fading range and margin.
_SURE_RANGE, _SURE_MARGIN = 30, 6
_FADING_RANGE, _FADING_MARGIN = 36, 2.5
_STEADY_SPREAD, _ABOVE_NOISE = 2.5, 8
_SILENCE, _LOUD = -75, -30


@dataclass(frozen=True)
class Detector:
    """`detect` takes 16 kHz mono samples, and may be called from several threads."""

    name: str
    is_official: bool
    detect: Callable[[Samples], list[Span]]
    padding: tuple[float, float] = _PADDING  # how far its spans reach before and after the sound itself


def open_detector(kind: str | None = None) -> Detector:
    """Silero VAD where it is installed or asked for, else the energy detector."""
    has_silero = bool(find_spec("silero_vad") and find_spec("onnxruntime"))
    if kind == "energy" or (kind is None and not has_silero):
        return Detector("energy (unofficial)", False, by_energy)
    try:
        import silero_vad

        # The makers' sequence model gives their usual segments, from one call per 16 s instead of per 32 ms.
        model = silero_vad.load_silero_vad(sequence=True)
    except (ImportError, TypeError):
        raise missing_extra("duplex", "Silero VAD") from None

    def detect(samples: Samples) -> list[Span]:
        found = silero_vad.get_speech_timestamps_sequence(samples, model) if len(samples) else []
        return [(span["start"] / RATE, span["end"] / RATE) for span in found]

    return Detector(f"silero-vad {getattr(silero_vad, '__version__', '')}".strip(), True, detect)


def by_energy(samples: Samples) -> list[Span]:
    """Sound that stands out from the recording's background, whatever its level. Music and bangs fool it."""
    if len(samples) < _WINDOW * _FRAME:
        return []
    bands = _levels(samples)
    peak = float(np.sort(bands.max(axis=0))[-_WINDOW // 2])  # a click is too short to set it
    is_surely, is_maybe = np.zeros((2, bands.shape[1]), bool)
    for levels in bands:
        floor = _background(levels, peak)
        is_surely |= _smoothed(levels) > max(peak - _SURE_RANGE, floor + _SURE_MARGIN, _SILENCE)
        is_maybe |= levels > max(peak - _FADING_RANGE, floor + _FADING_MARGIN)
    runs = np.flatnonzero(np.diff(is_maybe, prepend=False, append=False)).reshape(-1, 2).tolist()
    spans = [(start * _FRAME / RATE, end * _FRAME / RATE) for start, end in runs if is_surely[start:end].any()]
    # Syllables are joined before their length is judged, as many are shorter than the shortest speech.
    return [
        (round(max(start - _PADDING[0], 0), 3), round(min(end + _PADDING[1], len(samples) / RATE), 3))
        for start, end in merged(spans, _LONGEST_GAP)
        if end - start >= _SHORTEST_SPEECH
    ]


def by_fixed_threshold(samples: Samples) -> list[Span]:
    """The energy detector of Earmark 0.1. Transcripts that it cached are keyed by its spans."""
    loudness = np.pad(samples, (0, -len(samples) % 512)).reshape(-1, 512).std(axis=1)
    is_loud = loudness > max(0.003, 0.05 * loudness.max(initial=0))
    edges = np.flatnonzero(np.diff(is_loud, prepend=False, append=False)) * 512
    spans = ((start / RATE, min(end, len(samples)) / RATE) for start, end in edges.reshape(-1, 2).tolist())
    return [(start, end) for start, end in merged(spans, 0.1) if end - start >= 0.25]


def _levels(samples: Samples) -> Levels:
    """For each band, each frame's power in dB below full scale."""
    frames = np.pad(samples, (0, -len(samples) % _FRAME)).reshape(-1, _FRAME)
    power, is_heard = np.zeros((len(_BANDS), len(frames))), frames.any(axis=1)
    spectra = np.abs(np.fft.rfft(frames[is_heard])) ** 2
    power[:, is_heard] = [2 * spectra[:, band].sum(axis=1) / _FRAME**2 for band in _BANDS]
    levels: Levels = 10 * np.log10(power + 1e-14)
    return levels


def _smoothed(levels: Levels) -> Levels:
    """The median of each frame and its neighbours."""
    before, after = np.r_[levels[0], levels[:-1]], np.r_[levels[1:], levels[-1]]
    median: Levels = np.clip(levels, np.minimum(before, after), np.maximum(before, after))
    return median


def _steady_windows(levels: Levels) -> tuple[Levels, NDArray[np.bool_]]:
    """The mean level of every stretch of `_WINDOW` frames, and whether the level holds through it."""
    box = np.full(_WINDOW, 1 / _WINDOW)
    means, squares = (np.convolve(values, box, "valid") for values in (levels, levels**2))
    return means, squares - means**2 < _STEADY_SPREAD**2


def _background(levels: Levels, peak: float) -> float:
    """The level of the noise. It is sought among steady stretches, as digital silence often comes with it."""
    means, steady = _steady_windows(levels)
    if steady.mean() > 0.9 and peak - np.percentile(means, 5) < _ABOVE_NOISE:
        # Nothing stands out: hiss or hum, unless it is loud and was switched on.
        return peak if peak < _LOUD or peak - levels.min() < _FADING_RANGE else -np.inf
    quiet = means[steady & (means < peak - _ABOVE_NOISE) & (means > _SILENCE - 20)]
    noise = float(np.median(quiet)) if len(quiet) >= _WINDOW else -np.inf
    return max(noise, float(means.min())) if means.min() < peak - _ABOVE_NOISE else noise


def merged(spans: Iterable[Span], gap: float) -> list[Span]:
    """Spans joined across gaps of at most `gap` seconds."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start - joined[-1][1] <= gap + 1e-9:
            joined[-1] = (joined[-1][0], max(joined[-1][1], end))
        else:
            joined.append((start, end))
    return joined
