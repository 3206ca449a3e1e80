"""The metrics that benchmarks share."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from earmark.core.metric import Counts, Metric, Totals
from earmark.core.verdict import Verdict
from earmark.scoring.statistics import as_figure

_Z95 = 1.959963984540054


def earned(verdict: Verdict) -> float | None:
    return None if verdict.status == "unscored" else verdict.points


def share(
    name: str,
    points: Callable[[Verdict], float | None] = earned,
    stratum: Callable[[Verdict], Hashable] | None = None,
    title: str = "",
    has_chance: bool = True,
) -> Metric:
    """The mean of points from 0 to 1, in percent, with Wilson's interval. None leaves a verdict out.

    With `stratum`, it is the mean of the strata's means.
    """

    def counts(verdict: Verdict) -> Counts:
        if (own := points(verdict)) is None:
            return {}
        key = stratum and stratum(verdict)
        return {(key, "points"): own, (key, "rows"): 1}

    def from_totals(totals: Totals) -> Any:
        strata = sorted((key for key, what in totals if what == "rows"), key=str)
        return 100 * sum(totals[key, "points"] / totals[key, "rows"] for key in strata) / len(strata)

    def strata(verdicts: Sequence[Verdict]) -> list[Sequence[Verdict]]:
        groups: dict[Hashable, list[Verdict]] = {}
        for verdict in verdicts if stratum else ():
            groups.setdefault(stratum and stratum(verdict), []).append(verdict)
        return [*groups.values()] or [verdicts]

    def interval(verdicts: Sequence[Verdict]) -> list[float]:
        groups = strata(verdicts)
        earnings = [[points(verdict) or 0.0 for verdict in group] for group in groups]
        shares = [math.fsum(own) / len(own) for own in earnings]
        return wilson(math.fsum(shares) / len(shares), _effective_rows(groups, earnings, shares))

    def chance(verdicts: Sequence[Verdict]) -> float | None:
        return percent(mean(mean([verdict.chance for verdict in group]) for group in strata(verdicts)))

    return Metric(name, counts, from_totals, title=title, interval=interval, chance=chance if has_chance else None)


def _effective_rows(groups: list[Sequence[Verdict]], earnings: list[list[float]], shares: list[float]) -> float:
    """How many equally weighted, independent rows would be as informative (Kish)."""
    rows = len(groups) ** 2 / math.fsum(1 / len(group) for group in groups)
    if not any(verdict.cluster for group in groups for verdict in group):
        return rows
    clusters: dict[str, list[float]] = {}
    for group, own, centre in zip(groups, earnings, shares, strict=True):
        for verdict, points in zip(group, own, strict=True):
            clusters.setdefault(verdict.cluster or verdict.uid, []).append((points - centre) / len(group))
    apart = math.fsum(residual**2 for cluster in clusters.values() for residual in cluster)
    together = math.fsum(math.fsum(cluster) ** 2 for cluster in clusters.values())
    return rows * apart / together if together > apart else rows


def wilson(part: float, n: float) -> list[float]:
    """Wilson's 95% interval for a share from 0 to 1, in percent."""
    spread = _Z95**2 / n
    half = math.sqrt(spread * part * (1 - part) + spread**2 / 4)
    low, high = ((part + spread / 2 + side * half) / (1 + spread) for side in (-1, 1))
    return [100 * min(max(low, 0.0), part), 100 * max(min(high, 1.0), part)]


def mean(values: Iterable[float | None]) -> float | None:
    """The mean of the values that exist, whatever their order."""
    present = [value for value in values if value is not None]
    return math.fsum(present) / len(present) if present else None


def percent(part: float | None) -> float | None:
    return None if part is None else as_figure(100 * part)


def ratio(numerator: Any, denominator: Any) -> Any:
    """For numbers or arrays. NaN, and no warning, where there is nothing to divide by."""
    import numpy as np

    return np.divide(numerator, np.where(denominator, denominator, np.nan))


def mean_of_present(values: Sequence[Any]) -> Any:
    """The mean of some numbers or arrays, leaving out NaN."""
    import numpy as np

    stacked = np.array(np.broadcast_arrays(*values))
    return ratio(np.nansum(stacked, axis=0), np.isfinite(stacked).sum(axis=0))


def _error_rate(name: str) -> Metric:
    return Metric(
        name,
        lambda verdict: {"errors": verdict.detail["errors"], "length": verdict.detail["length"]},
        lambda totals: 100 * totals["errors"] / totals["length"],
        higher_is_better=False,
        title=name.upper(),
        bounds=(0, math.inf),
    )


ACCURACY = share("accuracy")
WER, CER = _error_rate("wer"), _error_rate("cer")
# For a benchmark whose grader notes `right`, `wrong` or `dropped` by the authors' own rule.
OFFICIAL_ACCURACY = share(
    "official",
    lambda verdict: {"right": 1.0, "wrong": 0.0}.get(verdict.detail.get("official", "")),
    title="accuracy by the authors' rule",
)
