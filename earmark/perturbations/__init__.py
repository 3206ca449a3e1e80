"""Seeded changes to rows: ours, and those that other packages add under the `earmark.perturbations` entry point."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, ClassVar

from earmark.core.benchmark import Benchmark
from earmark.errors import InputError, UnsuitedError, name_some
from earmark.loaders import Row
from earmark.support.registries import Registry
from earmark.support.storage import digest


class Perturbation(ABC):
    """One step. What it does to a row depends on the seed and the row alone, so order and sharding change nothing."""

    form: ClassVar[str]  # how its spec is written, such as "noise:DB"
    parse: ClassVar[Any] = None  # turns the text after the colon into a number, or raises ValueError
    changes_audio: ClassVar[bool] = True
    moves_time: ClassVar[bool] = False  # scoring that hears the input must hear it after this step

    def __init__(self, value: float | None, benchmark: Benchmark, seed: int, noise_dir: Path | None = None) -> None:
        self.value, self.benchmark, self.seed, self.noise_dir = value or 0, benchmark, seed, noise_dir
        self.name = self.form.partition(":")[0]
        self.spec = self.name if value is None else f"{self.name}:{value:.10g}"

    def refusal(self) -> str | None:
        """Why this step means nothing on its benchmark; None if it means something."""
        return None

    def prepare(self, rows: Iterable[Row]) -> None:  # noqa: B027
        """Look at the whole data, before any row is changed."""

    @abstractmethod
    def apply(self, row: Row) -> Row:
        """A changed copy of the row."""

    def seed_for(self, row: Row) -> int:
        """The value is left out, so that the points of a curve differ in nothing else."""
        return int(digest([self.seed, self.name, row["uid"]]), 16)


PERTURBATIONS: Registry[Perturbation] = Registry(
    "perturbation",
    "earmark.perturbations",
    Perturbation,
    {
        "noise": "earmark.perturbations.sound:Noise",
        "speed": "earmark.perturbations.sound:Speed",
        "telephone": "earmark.perturbations.sound:Telephone",
        "silence": "earmark.perturbations.sound:Silence",
        "other_audio": "earmark.perturbations.swap:OtherAudio",
        "shuffle": "earmark.perturbations.order:Shuffle",
        "rotate": "earmark.perturbations.order:Rotate",
    },
)


def open_perturbations(
    specs: Sequence[str], benchmark: Benchmark, seed: int, noise_dir: Path | None = None
) -> list[Perturbation]:
    steps = []
    for spec in specs:
        name, _, written = spec.partition(":")
        if name not in PERTURBATIONS:
            forms = name_some((kind.form for kind in PERTURBATIONS.loadable().values()), 20)
            raise InputError(f"{spec!r} is not a perturbation.", remedy=f"Choose from: {forms}.", setting="perturb")
        kind = PERTURBATIONS[name]
        try:
            if written and not kind.parse:
                raise ValueError("It takes no value")
            step = kind(kind.parse(written) if kind.parse else None, benchmark, seed, noise_dir)
        except InputError:
            raise
        except ValueError as error:
            remedy = f"Write it as {kind.form}. {error}."
            raise InputError(f"{spec!r} is not a perturbation.", remedy=remedy, setting="perturb") from None
        if reason := step.refusal():
            raise UnsuitedError(f"{benchmark.label} does not take the perturbation {name}: {reason}.")
        steps.append(step)
    return steps


def as_heard(row: Row, stored: Sequence[str], benchmark: Benchmark, seed: int) -> Row:
    """The data's row on the timeline of a run with these perturbations."""
    specs = [spec for spec in stored if PERTURBATIONS[spec.partition(":")[0]].moves_time]
    for step in open_perturbations(specs, benchmark, seed):
        row = step.apply(row)
    return row
