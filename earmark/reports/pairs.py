"""Paired tests between the runs of one benchmark, in a time that grows with the runs and not with their square."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from earmark.analysis.compare import compare_results
from earmark.core.headline import shown_metric
from earmark.core.result import Result
from earmark.errors import InputError, name_some
from earmark.reports.signatures import differences

PAIRS_PER_RUN = 3
_TOLD_ELSEWHERE = ("config", "data", "rows")  # by the runs' names, and by the count of rows left out


@dataclass
class Pair:
    """Two runs, with what `earmark compare` finds, or the reason that it refuses them."""

    a: Result
    b: Result
    comparison: dict[str, Any] | None = None
    refusal: str = ""

    @property
    def warning(self) -> str:
        parts = name_some((part for part in differences(self.a, self.b) if part not in _TOLD_ELSEWHERE), 10)
        return parts and f"The runs' signatures differ in {parts}, so more than the model may differ."


def _merit(run: Result) -> float:
    metric = shown_metric(run.benchmark, run)
    return float(metric.sign * (run["metrics"][metric.name]["score"] or 0))


def _by_interest(runs: Sequence[Result]) -> Iterator[tuple[int, int]]:
    """A run against the plain one of its name; each against the best; neighbours; then the others."""
    plainest: dict[object, int] = {}
    rankings: dict[str, list[int]] = {}
    for place, run in sorted(enumerate(runs), key=lambda pair: (len(pair[1]["setup"]["altered"]), -_merit(pair[1]))):
        rankings.setdefault(run["config"], []).append(place)
        yield plainest.setdefault((run["config"], run.name.partition(" (")[0]), place), place
    for ranking in rankings.values():
        yield from ((ranking[0], place) for place in ranking)
    for gap in range(1, len(runs)):
        for ranking in rankings.values():
            yield from zip(ranking, ranking[gap:], strict=False)
    yield from combinations(range(len(runs)), 2)


def pair_tests(runs: Sequence[Result], most: int | None = None) -> list[Pair]:
    """By default three pairs for each run, which is every pair of up to seven runs."""
    most = PAIRS_PER_RUN * len(runs) if most is None else most
    chosen: set[tuple[int, int]] = set()
    for one, other in _by_interest(runs):
        if len(chosen) >= most:
            break
        if one != other:
            chosen.add((min(one, other), max(one, other)))
    return [_tested(runs[first], runs[second]) for first, second in sorted(chosen)]


def _tested(a: Result, b: Result) -> Pair:
    try:
        return Pair(a, b, compare_results(a, b))
    except InputError as error:
        return Pair(a, b, refusal=error.cause)
