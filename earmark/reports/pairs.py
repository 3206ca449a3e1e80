"""Paired tests between the runs of one benchmark, in a time that grows with the runs and not with their square."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

from earmark.benchmarks.base import Evaluation
from earmark.errors import InputError, name_some
from earmark.evaluation.authors import author_of
from earmark.evaluation.comparison import compare_evaluations, judging_warnings
from earmark.reports.signatures import differences
from earmark.core.display import shown_score

PAIRS_PER_RUN = 3


@dataclass
class Pair:
    """Two runs, with what `earmark compare` finds, or the reason that it refuses them."""

    a: Evaluation
    b: Evaluation
    comparison: dict[str, Any] | None = None
    refusal: str = ""
    warnings: list[str] = field(default_factory=list)


def _score(run: Evaluation) -> float:
    return shown_score(run.benchmark, run.result).score or 0.0


def _by_interest(runs: Sequence[Evaluation]) -> Iterator[tuple[int, int]]:
    """A changed run against its model's plain one; each against the best; neighbours; then the others."""
    changes = [len(run.result["setup"]["altered"]) for run in runs]
    plainest: dict[object, int] = {}
    rankings: dict[str, list[int]] = {}
    for place in sorted(range(len(runs)), key=lambda place: (changes[place], -_score(runs[place]))):
        run = runs[place]
        rankings.setdefault(run.benchmark.config, []).append(place)
        model = (run.benchmark.config, run.result.get("model") or place, run.name.partition(" (")[0])
        yield plainest.setdefault(model, place), place
    for ranking in rankings.values():
        yield from ((ranking[0], place) for place in ranking)
    authors: dict[object, int] = {}
    for place, run in enumerate(runs):
        yield authors.setdefault(author_of(run), place), place
    for gap in range(1, len(runs)):
        for ranking in rankings.values():
            yield from zip(ranking, ranking[gap:], strict=False)
    yield from combinations(range(len(runs)), 2)


def pair_tests(runs: Sequence[Evaluation], most: int | None = None) -> list[Pair]:
    """By default three pairs for each run, which is every pair of up to seven runs."""
    most = PAIRS_PER_RUN * len(runs) if most is None else most
    chosen: set[tuple[int, int]] = set()
    for one, other in _by_interest(runs):
        if len(chosen) >= most:
            break
        if one != other:
            chosen.add((min(one, other), max(one, other)))
    return [_tested(runs[first], runs[second]) for first, second in sorted(chosen)]


def _tested(a: Evaluation, b: Evaluation) -> Pair:
    try:
        comparison = compare_evaluations(a, b)
    except InputError as error:
        return Pair(a, b, refusal=error.message)
    warnings: list[str] = list(judging_warnings(a, b))
    if a.benchmark.config == b.benchmark.config:
        told = ("rows", "data", "recordings", "judge")  # by the count of rows left out, and the warning above
        if parts := [part for found in differences({"a": a, "b": b}).values() for part in found if part not in told]:
            warnings.append(
                f"The runs' signatures differ in {name_some(parts, 10)}, so more than the model may differ."
            )
    return Pair(a, b, comparison, warnings=warnings)
