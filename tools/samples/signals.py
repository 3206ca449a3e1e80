"""Small generators for MHB's tasks. Each class is really present in the signal that it labels."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Array = NDArray[Any]
TAU = 2 * np.pi


def _noise(rng: Generator, t: Array, level: float) -> Array:
    return level * rng.standard_normal(len(t))


def _burst(t: Array, at: float, decay: float, hertz: float) -> Array:
    """A damped oscillation that starts at `at`."""
    since = np.maximum(t - at, 0)
    return np.exp(-since / decay) * np.sin(TAU * hertz * since)


def _sweep(t: Array, hertz: Array) -> Array:
    return np.sin(TAU * np.cumsum(hertz) * (t[1] - t[0]))


def gravitational_wave(label: str, t: Array, rng: Generator) -> Array:
    left = np.maximum(0.85 * t[-1] - t, 1e-3)
    chirp = _sweep(t, 45 * left**-0.375) * left**-0.25 * (t < 0.85 * t[-1])
    return 1e-21 * (_noise(rng, t, 0.6) + (chirp if label == "anomaly" else 0))


def light_curve(label: str, t: Array, rng: Generator) -> Array:
    phase = (np.arange(len(t)) / 17.3 + rng.random()) % 1
    shapes = {
        "Non-var": 0 * phase,
        "EA": 0.8 * (phase < 0.1),
        "EW": 0.25 * np.cos(2 * TAU * phase),
        "RRAB": 0.9 * phase**0.6,
    }
    magnitude = 14 + shapes[label] + _noise(rng, t, 0.02)
    magnitude[rng.integers(1, len(t) - 1, 3)] = np.nan  # nights with no observation
    return magnitude


def earthquake(label: str, t: Array, rng: Generator) -> Array:
    """A deeper source puts the S wave further behind the P wave."""
    s_wave = 0.1 * t[-1] + (0.12 if label == "shallow" else 0.55) * t[-1]
    return np.stack(
        [
            p * _burst(t, 0.1 * t[-1], 0.5, 9) + s * _burst(t, s_wave, 1.0, 4) + _noise(rng, t, 0.02)
            for p, s in ((1, 0.5), (0.3, 1.4), (0.3, 1.1))
        ],
        axis=1,
    )


def volcano(label: str, t: Array, rng: Generator) -> Array:
    events = {
        "VT": _burst(t, 1, 0.6, 12),
        "LP": _burst(t, 1, 2.5, 1.5),
        "TR": 0.6 * np.sin(TAU * 2 * t),
        "TC": 0.3 * _burst(t, 1, 1, 6) + _burst(t, 4, 2, 3),
    }
    return events[label] + _noise(rng, t, 0.03)


def _heartbeat(t: Array, first: float, second: float) -> Array:
    return first * _burst(t % 0.8, 0.02, 0.02, 60) + second * _burst(t % 0.8, 0.34, 0.015, 95)


def heart_sound(label: str, t: Array, rng: Generator) -> Array:
    """Each murmur fills its own part of the cycle."""
    beat = t % 0.8
    murmurs = {
        "N": 0 * beat,
        "AS": np.maximum(1 - np.abs(beat - 0.19) / 0.11, 0),
        "MR": 0.6 * ((beat > 0.04) & (beat < 0.34)),
        "MS": 0.5 * ((beat > 0.45) & (beat < 0.78)),
        "MVP": 0.6 * ((beat > 0.22) & (beat < 0.34)) + 4 * (np.abs(beat - 0.2) < 0.004),
    }
    return _heartbeat(t, 1, 0.8) + murmurs[label] * np.convolve(_noise(rng, t, 0.6), np.ones(9) / 9, "same")


def auscultation(label: str, t: Array, rng: Generator) -> Array:
    """The first sound is loudest at the apex, the second at the base."""
    first = {"AV": 0.25, "PV": 0.45, "TV": 0.75, "MV": 1.0}[label]
    return _heartbeat(t, first, 1.25 - first) + _noise(rng, t, 0.005)


def radar(label: str, t: Array, rng: Generator) -> Array:
    place = np.linspace(0, 1, len(t) // 2, endpoint=False)
    barker, chip = np.array([0, 0, 0, 0, 0, 1, 1, 0, 0, 1, 0, 1, 0]), (16 * place).astype(int)
    phases = {
        "cpt": 0 * place,
        "barker": np.pi * barker[(13 * place).astype(int)],
        "frank": TAU * (chip // 4) * (chip % 4) / 4,
        "lfm": TAU * 40 * place * (place - 1),
    }
    pulse = np.pad(np.exp(1j * phases[label]), (len(t) // 4, len(t) - len(place) - len(t) // 4))
    return pulse + _noise(rng, t, 0.05) + 1j * _noise(rng, t, 0.05)


def radio(label: str, t: Array, rng: Generator) -> Array:
    def symbols(*levels: float) -> Array:
        return np.repeat(rng.choice(levels, len(t) // 8), 8)

    wave = {
        "BPSK": symbols(-1, 1) + 0j,
        "QPSK": symbols(-1, 1) + 1j * symbols(-1, 1),
        "QAM16": symbols(-3, -1, 1, 3) + 1j * symbols(-3, -1, 1, 3),
        "CPFSK": np.exp(1j * np.pi / 16 * np.cumsum(symbols(-1, 1))),
        "AM-DSB": 1 + 0.6 * np.sin(TAU * 5000 * t) + 0j,
    }[label]
    return np.stack([wave.real + _noise(rng, t, 0.03), wave.imag + _noise(rng, t, 0.03)], axis=1)


def vessel(label: str, t: Array, rng: Generator) -> Array:
    """Engine harmonics, whose pitch falls as the vessel grows, over the sea's noise."""
    engine = {
        "Tanker": 35,
        "Cargo": 60,
        "Passengership": 120,
        "Passengers": 120,
        "Tug": 190,
        "Motorboat": 330,
    }.get(label)
    return _noise(rng, t, 0.15) + (sum(np.sin(TAU * engine * k * t) / k for k in range(1, 6)) if engine else 0)


def marmoset(label: str, t: Array, rng: Generator) -> Array:
    place = t / t[-1]
    pitch = {
        "Phee": 7000 + 600 * place,
        "Trill": 7000 + 900 * np.sin(TAU * 30 * t),
        "Twitter": 5000 + 5000 * (3 * place % 1),
        "Tsik": 16000 - 12000 * place,
    }
    return _sweep(t, pitch[label]) * np.sin(np.pi * place) + _noise(rng, t, 0.002)


def bearing(label: str, t: Array, rng: Generator) -> Array:
    """A fault strikes at its own rate, and harder the wider it is."""
    strikes = {"IF": 162, "OF": 107, "RF": 70}.get(label[:2])
    fault = 5 * float(label[2:]) * _burst(t % (1 / strikes), 0, 0.001, 3500) if strikes else 0
    return 0.3 * np.sin(TAU * 30 * t) + fault + _noise(rng, t, 0.05)


def motor_current(label: str, t: Array, rng: Generator) -> Array:
    fault = {"healthy": 0, "IR": 123, "OR": 76}[label]
    return (1 + 0.2 * np.sin(TAU * fault * t)) * np.sin(TAU * 100 * t) + _noise(rng, t, 0.005)


class Recipe(NamedTuple):
    generate: Callable[[str, Array, Generator], Array]
    subject: str
    labels: tuple[str, ...]
    data_type: str
    rate: float
    length: int
    channel_detail: tuple[str, ...] = ()


RECIPES = {
    "GWOSC": Recipe(gravitational_wave, "strain record, where an anomaly is a merger's chirp", ("normal", "anomaly"), "csv", 16_000, 4000),
    "LEAVES": Recipe(light_curve, "star's light curve", ("Non-var", "EA", "EW", "RRAB"), "csv", 1e-5, 90),
    "Iquique": Recipe(earthquake, "earthquake by its depth", ("shallow", "deep"), "npy", 100, 800, ("Z", "N", "E")),
    "Llaima": Recipe(volcano, "volcanic seismic event", ("VT", "LP", "TR", "TC"), "npy", 100, 900),
    "Yaseen": Recipe(heart_sound, "heart sound", ("AS", "MR", "MS", "MVP", "N"), "wav", 8000, 6400),
    "CirCor_loc": Recipe(auscultation, "heart sound by where it was recorded", ("AV", "PV", "TV", "MV"), "wav", 4000, 3200),
    "RadSeg": Recipe(radar, "radar pulse by its coding", ("cpt", "barker", "frank", "lfm"), "npy", 3_200_000, 512, ("I", "Q")),
    "RadioML": Recipe(radio, "radio signal by its modulation", ("BPSK", "QPSK", "QAM16", "CPFSK", "AM-DSB"), "npy", 200_000, 128, ("I", "Q")),
    "ShipsEar": Recipe(vessel, "underwater sound", ("Motorboat", "Passengers", "Naturalambientnoise"), "wav", 52_734, 10_000),
    "DeepShip": Recipe(vessel, "vessel", ("Cargo", "Passengership", "Tanker", "Tug"), "wav", 32_000, 6400),
    "MarmAudio": Recipe(marmoset, "marmoset call", ("Phee", "Trill", "Tsik", "Twitter"), "flac", 96_000, 9600),
    "SDUST_bear": Recipe(bearing, "bearing by its vibration", ("NC", "IF0.2", "IF0.6", "OF0.2", "RF0.4"), "wav", 25_600, 3840),
    "PU_cur": Recipe(motor_current, "bearing by the motor's current", ("healthy", "IR", "OR"), "wav", 64_000, 6400),
}  # fmt: skip
