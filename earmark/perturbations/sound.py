"""Perturbations of the sound itself."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from earmark.core.benchmark import Benchmark
from earmark.errors import InputError
from earmark.loaders import Row
from earmark.loaders.audio import Samples, load_mono, resample, wav_bytes
from earmark.loaders.clips import BytesClip, Clip, FileClip, audio_sha, map_clips
from earmark.perturbations import Perturbation
from earmark.settings import convert

_NOISE_SUFFIXES = (".wav", ".flac", ".ogg", ".mp3", ".opus", ".aiff", ".aif")
_TELEPHONE_RATE, _TELEPHONE_BAND, _MU = 8000, (300, 3400), 255


@dataclass(frozen=True)
class _ChangedClip(Clip):
    source: Clip
    step: SoundPerturbation
    seed: int

    @property
    def name(self) -> str:
        return self.source.name

    def read(self) -> bytes:
        samples, rate = load_mono(self.source)
        changed = self.step.change(samples, rate, np.random.default_rng(self.seed)) if len(samples) else samples
        # Scaling, unlike clipping, adds no noise of its own. Floats keep a quiet clip's ratio exact.
        return wav_bytes(changed / max(1.0, float(np.abs(changed).max(initial=0))), rate, as_float=True)

    def stamp(self) -> str:
        return f"{self.step.spec}:{self.seed}:{self.source.stamp()}"

    def origin(self) -> Clip:
        return self.source.origin()


class SoundPerturbation(Perturbation):
    def apply(self, row: Row) -> Row:
        changed: Row = map_clips(row, lambda clip: _ChangedClip(clip, self, self.seed_for(row)))
        return changed

    @abstractmethod
    def change(self, samples: Samples, rate: int, generator: np.random.Generator) -> Any:
        """Mono samples at the same rate."""


class Noise(SoundPerturbation):
    """Adds noise, at a signal-to-noise ratio of DB decibels.

    White noise, or a stretch of one of the user's recordings, at an exact ratio of the whole clip's power.
    """

    form = "noise:DB"
    parse = staticmethod(partial(convert, kind=Annotated[float, Meta(ge=-60, le=120)]))

    def __init__(self, *given: Any) -> None:
        super().__init__(*given)
        self.recordings = _recordings(self.noise_dir) if self.noise_dir else []
        if self.recordings:
            self.spec += f"@{str(audio_sha(self.recordings))[:8]}"

    def change(self, samples: Samples, rate: int, generator: np.random.Generator) -> Any:
        noise = (
            self._recorded(len(samples), rate, generator)
            if self.recordings
            else generator.standard_normal(len(samples))
        )
        return samples + noise * np.sqrt(_power(samples) / _power(noise) / 10 ** (self.value / 10))

    def _recorded(self, length: int, rate: int, generator: np.random.Generator) -> Any:
        clip = self.recordings[generator.integers(len(self.recordings))]
        sound = load_mono(clip, rate)[0]
        if not len(audible := np.flatnonzero(sound)):
            raise InputError(
                f"{clip.name} is silent, so it cannot serve as noise.", remedy="Take it out of --noise-dir."
            )
        return sound.take(generator.choice(audible) + np.arange(length), mode="wrap")


def _power(samples: Any) -> float:
    return float(np.mean(np.square(samples, dtype=np.float64)))


def _recordings(folder: Path) -> list[Clip]:
    paths = sorted(path for path in folder.rglob("[!.]*") if path.suffix.lower() in _NOISE_SUFFIXES)
    if not paths:
        raise InputError(
            f"{folder} holds no recording of noise.",
            remedy=f"Put files there that end in {', '.join(_NOISE_SUFFIXES)}.",
        )
    return [FileClip(path) for path in paths]


class Speed(SoundPerturbation):
    """Plays the audio FACTOR times as fast.

    The pitch stays the same, since many questions are about the voice.
    """

    form = "speed:FACTOR"
    parse = staticmethod(partial(convert, kind=Annotated[float, Meta(ge=0.25, le=4)]))
    moves_time = True

    def apply(self, row: Row) -> Row:
        retime = self.benchmark.data.retime
        return retime(super().apply(row), self.value) if retime else super().apply(row)

    def change(self, samples: Samples, rate: int, generator: np.random.Generator) -> Any:
        """A phase vocoder. That of librosa goes through numba's cache, which shards that start together can spoil."""
        from scipy.signal import istft, stft

        if self.value == 1:
            return samples
        window = max(16, 2 ** round(np.log2(0.032 * rate)))
        framing = {"nperseg": window, "noverlap": window * 3 // 4}
        spectrum = stft(np.pad(samples, (0, 2 * window)), **framing)[2]
        places = np.arange(0, spectrum.shape[1] - 1.5, self.value)
        before, after = spectrum[:, places.astype(int)], spectrum[:, places.astype(int) + 1]
        level = np.abs(before) + places % 1 * (np.abs(after) - np.abs(before))
        turns = np.angle(after) - np.angle(before)
        phase = np.angle(spectrum[:, :1]) + np.cumsum(turns, axis=1, dtype=float) - turns
        stretched = istft(level * np.exp(1j * phase), **framing)[1]
        return stretched[: max(1, round(len(samples) / self.value))].astype(samples.dtype)


class Telephone(SoundPerturbation):
    """Passes the audio through a telephone line.

    A landline: 300 to 3,400 Hz, at 8 kHz, in 8-bit mu-law.
    """

    form = "telephone"

    def change(self, samples: Samples, rate: int, generator: np.random.Generator) -> Any:
        narrow = resample(samples, rate, _TELEPHONE_RATE)
        size = 2 * len(narrow) + 2  # padded, so that the end does not ring into the start
        hertz, (low, high) = np.fft.rfftfreq(size, 1 / _TELEPHONE_RATE), _TELEPHONE_BAND
        gain = np.interp(hertz, [low - 100, low, high, high + 200], [0, 1, 1, 0])
        band = np.fft.irfft(np.fft.rfft(narrow, size) * gain, size)[: len(narrow)].clip(-1, 1)
        level = np.round(127 * np.log1p(_MU * np.abs(band)) / np.log1p(_MU)) / 127
        heard = resample(
            (np.sign(band) * np.expm1(level * np.log1p(_MU)) / _MU).astype(np.float32), _TELEPHONE_RATE, rate
        )
        return np.pad(heard, (0, max(0, len(samples) - len(heard))))[: len(samples)]


class Silence(SoundPerturbation):
    """Replaces the audio with silence of the same length.

    It is the control for a model that will not run without audio.
    """

    form = "silence"

    def refusal(self) -> str | None:
        return "it is scored by what is heard in the input" if self.benchmark.grader.hears else None

    def change(self, samples: Samples, rate: int, generator: np.random.Generator) -> Any:
        return np.zeros_like(samples)


class Shape(Perturbation):
    """Resamples, cuts and pads every clip. It has flags of its own, and so no spec."""

    form = ""

    def __init__(self, benchmark: Benchmark, rate: int | None, shortest: float | None, longest: float | None) -> None:
        super().__init__(None, benchmark, 0)
        self.rate, self.shortest, self.longest = rate, shortest, longest

    def apply(self, row: Row) -> Row:
        shaped: Row = map_clips(row, self._shaped)
        return shaped

    def _shaped(self, clip: Clip) -> Clip:
        samples, rate = load_mono(clip, self.rate)
        if self.longest:
            samples = samples[: max(1, int(self.longest * rate))]
        lacking = int(np.ceil((self.shortest or 0) * rate)) - len(samples)
        return BytesClip(wav_bytes(np.pad(samples, (0, max(lacking, 0))), rate), clip.name)
