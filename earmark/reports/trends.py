"""The curves that a report's runs happen to form: over noise, over speed, or over a model's checkpoints."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from earmark.benchmarks.base import Evaluation
from earmark.errors import counted, name_some
from earmark.evaluation.comparison import on_one_figure
from earmark.reports.curves import NOISE_AXIS, checkpoint_of
from earmark.reports.systems import without
from earmark.core.display import Cell, Table

Lines = dict[str, dict[float, Evaluation]]

# For each perturbation with a level: its axis, and the level of a run that does not have it.
_LEVELLED = {"noise": (NOISE_AXIS, math.inf), "speed": ("Speed (times the original)", 1.0)}


@dataclass
class Trend:
    axis: str
    lines: Lines

    @property
    def first(self) -> Evaluation:
        return next(run for points in self.lines.values() for run in points.values())

    @property
    def title(self) -> str:
        return (
            f"{self.first.benchmark.label}: {self.first.benchmark.score_name} by {self.axis[0].lower()}{self.axis[1:]}"
        )

    @property
    def places(self) -> dict[float, float]:
        """Each level's place along the axis, from 0 to 1. Clean audio comes first, a step before the faintest noise."""
        finite = sorted({x for points in self.lines.values() for x in points if math.isfinite(x)})
        values = {x: x for x in finite}
        if any(math.inf in points for points in self.lines.values()):
            values[math.inf] = finite[-1] + ((finite[-1] - finite[0]) / (len(finite) - 1) if finite[1:] else 1)
        start, end = sorted((min(values.values()), max(values.values())), reverse=self.axis == NOISE_AXIS)
        return dict(sorted(((x, (at - start) / (end - start)) for x, at in values.items()), key=lambda pair: pair[1]))

    @staticmethod
    def label(level: float) -> str:
        return "clean" if math.isinf(level) else f"{level:,.10g}"

    @property
    def note(self) -> str:
        """Names the points that stand on fewer rows than others, as they may move a line for that reason alone."""
        runs = {run.name: run.result["n"] for points in self.lines.values() for run in points.values()}
        most = max(runs.values())
        short = name_some((f"{name} on {count:,}" for name, count in runs.items() if count < most), 6)
        return f"Not every point is on the same {counted(most, 'row')}: {short}." * bool(short)

    def table(self) -> Table:
        rows: list[list[Cell]] = [
            [name, *(points[x].result["score"] if x in points else None for x in self.places)]
            for name, points in self.lines.items()
        ]
        return Table(self.title, ["Model", *map(self.label, self.places)], rows, self.note)


def _over_levels(runs: Sequence[Evaluation], kind: str, plain_level: float) -> Lines:
    """What follows the level in a step tells one kind of noise from another."""
    lines: Lines = {}
    by_name = {run.name: run for run in runs}
    for run in runs:
        steps = (re.fullmatch(rf"{kind}:(-?\d+(?:\.\d+)?)(.*)", step) for step in run.result["setup"]["perturbations"])
        if found := next(filter(None, steps), None):
            name = without(run.name, found.string)
            points = lines.setdefault(name + f" ({kind} {found[2]})" * bool(found[2]), {})
            points[float(found[1])] = run
            if name in by_name:
                points.setdefault(plain_level, by_name[name])
    return lines


def trends_of(evaluations: Sequence[Evaluation]) -> Iterator[Trend]:
    """`evaluations` are of one benchmark and config."""
    runs = [run for run in on_one_figure(evaluations) if run.result["score"] is not None]
    axes = {axis: _over_levels(runs, kind, level) for kind, (axis, level) in _LEVELLED.items()}
    for run in runs:
        if found := checkpoint_of(run, needs_word=True):
            point, axis = found
            axes.setdefault(axis, {}).setdefault(point.line, {}).setdefault(point.x, run)
    for axis, lines in axes.items():
        if drawn := {name: points for name, points in lines.items() if len(points) > 1}:
            yield Trend(axis, drawn)
