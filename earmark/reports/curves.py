"""Runs as points on curves: over the level of noise, or over the checkpoints of a model."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from earmark.benchmarks.base import Evaluation
from earmark.errors import InputError, name_some
from earmark.reports.grid import Figure, Series
from earmark.reports.systems import without

NOISE_AXIS = "Signal to noise (dB)"
_NOISE = re.compile(r"noise:(-?\d+(?:\.\d+)?)")
_STEP = re.compile(r"(?<![a-z])(checkpoint|ckpt|step|epoch|iter)s?[-_ =:]?(\d+(?:\.\d+)?)(k(?![a-z]))?", re.IGNORECASE)
_LAST_NUMBER = re.compile(r"()(?<![\d.])(\d+(?:\.\d+)?)(k?)$", re.IGNORECASE)


@dataclass(frozen=True)
class Point:
    line: str
    x: float  # infinite for clean audio


@dataclass
class Curves:
    axis: str
    points: Mapping[int, Point]  # by the identity of the run

    def lines(self, series: Series) -> dict[str, dict[float, Figure]]:
        lines: dict[str, dict[float, Figure]] = {}
        for system, figure in series.figures.items():
            point = self.points[id(figure.run)]
            if point.x in lines.setdefault(point.line, {}):
                raise InputError(
                    f"{system.name} is a second run at one point of {point.line}'s curve.", remedy="Leave one out."
                )
            lines[point.line][point.x] = figure
        return lines


def _noise(run: Evaluation) -> re.Match[str] | None:
    return next(filter(None, map(_NOISE.match, run.result["setup"]["perturbations"])), None)


def is_only_noisy(runs: Sequence[Evaluation]) -> bool:
    """Whether nothing but noise marks a curve's runs as altered. They share their other changes, as they do a name."""
    setups = [run.result["setup"] for run in runs]
    return any(setup["is_rankable"] for setup in setups) or all(
        _noise(run) and len(setup["altered"]) == 1 and not setup["audio"]
        for run, setup in zip(runs, setups, strict=True)
    )


def _over_noise(run: Evaluation) -> Point:
    found = _noise(run)
    return Point(without(run.name, found.string), float(found[1])) if found else Point(run.name, math.inf)


def _refuse_mixed_noise(evaluations: Sequence[Evaluation]) -> None:
    """What follows the level in a step is a hash of the noise's recordings."""
    firsts: dict[str, tuple[str, str]] = {}
    for run in evaluations:
        if found := _noise(run):
            source = found.string[found.end() :]
            name, other = firsts.setdefault(_over_noise(run).line, (run.name, source))
            if other != source:
                raise InputError(
                    f"{name} and {run.name} have different kinds of noise.", remedy="Draw a figure for each kind."
                )


def checkpoint_of(run: Evaluation, needs_word: bool = False) -> tuple[Point, str] | None:
    """The step is sought in the name, then in the model and its settings, then in the folder's name.

    Unless it `needs_word`, such as `step` or `epoch`, a number at the end of the name will do.
    """
    others = [run.result.get("model"), *run.result["setup"]["model"].values(), run.path and run.path.name]
    places = [(_STEP, text) for text in (run.name, *others) if isinstance(text, str)]
    places += [] if needs_word else [(_LAST_NUMBER, run.name)]
    for pattern, text in places:
        if found := next(reversed(list(pattern.finditer(text))), None):
            line = pattern.sub("", re.sub(r" \[[^]]*\]$", "", run.name))  # the brackets only tell namesakes apart
            line = re.sub(r"[-_/@ ]+(?= \(|$)|\(\)", "", line).strip(" -_/@") or "Model"
            axis = "Epoch" if found[1].lower() == "epoch" else "Checkpoint"
            return Point(line, float(found[2]) * (1000 if found[3] else 1)), axis
    return None


def curves_of(evaluations: Sequence[Evaluation], over: str | None) -> Curves:
    has_noise = any(map(_noise, evaluations))
    if over == "noise" and not has_noise:
        raise InputError("None of these runs has noise.", remedy="Make some with `--perturb noise:DB`.")
    if has_noise and over != "checkpoints":
        _refuse_mixed_noise(evaluations)
        return Curves(NOISE_AXIS, {id(run): _over_noise(run) for run in evaluations})
    found = {id(run): place for run in evaluations if (place := checkpoint_of(run))}
    if strangers := [run.name for run in evaluations if id(run) not in found]:
        raise InputError(
            "A curve needs runs with added noise, or checkpoints with names such as step-500. "
            f"These are neither: {name_some(dict.fromkeys(strangers))}.",
            remedy="Leave them out, or make runs with `--perturb noise:DB`.",
        )
    if len({point.x for point, _ in found.values()}) < 2:
        raise InputError("A curve needs runs of at least two checkpoints.")
    return Curves(next(iter(found.values()))[1], {key: point for key, (point, _) in found.items()})
