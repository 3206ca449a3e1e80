"""Earmark's rule for turning a signal into sound. `audio` and `earmark convert` both use it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from earmark.errors import InputError
from earmark.loaders.audio import wav_bytes
from earmark.loaders.clips import Clip
from earmark.loaders.mhb.signals import Shape, Signal, check_sound, is_sound, read_signal

PLAYBACK_RATE = 16_000
PEAK = 0.95
_AUDIBLE_RATES = (8_000, 48_000)
_TIME_CHANNEL = re.compile(r"(?:time(?:stamps?)?|[mhb]?jd)(?![a-z]).*", re.I)


def to_sound(signal: Signal, name: str, shape: Shape, time_channels: tuple[int, ...] = ()) -> tuple[Signal, int]:
    """Mono samples and their rate. No sample is dropped: a rate that is not audible is relabelled."""
    if len(time_channels) < signal.shape[1]:
        signal = np.delete(signal, [column for column in time_channels if column < signal.shape[1]], axis=1)
    present = np.isfinite(signal)
    if not present.any():
        raise InputError(f"{name} holds no finite value.", remedy="Fetch it again.")
    signal = signal.astype(complex if np.iscomplexobj(signal) else float)
    signal /= np.abs(signal[present]).max() or 1.0  # so that huge values cannot overflow below
    channels = [_without_gaps(signal[:, column], present[:, column]) for column in range(signal.shape[1])]
    if shape.is_iq and len(channels) == 2 and not np.iscomplexobj(signal):
        channels = [channels[0] + 1j * channels[1]]
    is_complex = np.iscomplexobj(channels[0])
    centred = [channel - channel.mean() for channel in (map(_to_passband, channels) if is_complex else channels)]
    samples = np.concatenate(centred)
    peak = np.abs(samples).max()
    rate = (shape.rate or 0) * (2 if is_complex else 1)
    is_audible = _AUDIBLE_RATES[0] <= rate <= _AUDIBLE_RATES[1]
    return samples * (PEAK / peak if peak > 1e-14 else 0.0), round(rate) if is_audible else PLAYBACK_RATE


def _without_gaps(channel: Signal, present: Signal) -> Signal:
    if present.all():
        return channel
    steps = np.arange(len(channel))
    return np.interp(steps, steps[present], channel[present]) if present.any() else np.zeros_like(channel)


def _to_passband(baseband: Signal) -> Signal:
    """A real signal of twice the length, with 0 Hz moved to mid-band so negative frequencies survive."""
    spectrum = np.fft.fftshift(np.fft.fft(baseband))
    return np.fft.ifft(spectrum, 2 * len(baseband)).real


@dataclass(frozen=True)
class SignalClip(Clip):
    """A row's signal as a model hears it. WAV and FLAC files pass through unchanged."""

    file: Clip
    shape: Shape
    time_channels: tuple[int, ...] = ()

    @classmethod
    def of(cls, row: Mapping[str, Any], file: Clip) -> SignalClip:
        names = row["input_ts"].get("channel_detail")
        is_time = [bool(_TIME_CHANNEL.fullmatch(str(name))) for name in names] if isinstance(names, list) else []
        return cls(file, Shape.of(row), tuple(index for index, flag in enumerate(is_time) if flag))

    @property
    def name(self) -> str:
        return self.file.name

    def sound(self) -> tuple[Signal, int]:
        return to_sound(read_signal(self.file.read(), self.name, self.shape), self.name, self.shape, self.time_channels)

    def read(self) -> bytes:
        if not is_sound(self.name):
            return wav_bytes(*self.sound())
        content = self.file.read()
        check_sound(content, self.name, self.shape)
        return content

    def stamp(self) -> str:
        return self.file.stamp()

    def origin(self) -> Clip:
        return self.file

    def encoded(self) -> dict[str, Any]:
        content = self.read()
        if is_sound(self.name):
            return self.file.encoded()
        return {"bytes": content, "path": self.file_name()}

    def file_name(self) -> str:
        name = super().file_name()
        return name if is_sound(name) else name.rpartition(".")[0] + ".wav"
