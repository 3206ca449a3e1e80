"""Scores, intervals and paired tests, for any metric, from its counts alone.

Clusters with equal counts are one kind, so the cost goes by the number of kinds and not of rows.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from earmark.core.metric import Metric, Summary, Totals
from earmark.core.verdict import Verdict, group_by

SIGNIFICANCE = 0.05
RESAMPLES = 2000
PERMUTATIONS = 9_999
_MOST_ENUMERATED = 2**15
_CELLS_AT_ONCE = 2_000_000

Kind = tuple[tuple[Any, float], ...]  # the items of some counts


def counts_of(metric: Metric, verdicts: Iterable[Verdict]) -> list[Kind]:
    """One for each verdict; empty if it is left out."""
    counts = metric.counts
    return [() if verdict.status == "failed" else tuple(counts(verdict).items()) for verdict in verdicts]


def counted_by(metric: Metric, verdicts: Sequence[Verdict]) -> list[Verdict]:
    """The verdicts that the metric does not leave out."""
    return [verdict for verdict, kind in zip(verdicts, counts_of(metric, verdicts), strict=True) if kind]


def totals(metric: Metric, verdicts: Iterable[Verdict]) -> Totals:
    return _totals(Counter(counts_of(metric, verdicts)))


def value(metric: Metric, verdicts: Iterable[Verdict]) -> float | None:
    return value_of(metric, counts_of(metric, verdicts))


def value_of(metric: Metric, counts: Iterable[Kind]) -> float | None:
    """The same from what `counts_of` gave."""
    sums = _totals(Counter(counts))
    try:
        return as_figure(metric.from_totals(sums)) if sums else None
    except ZeroDivisionError:
        return None


def summary(metric: Metric, verdicts: Sequence[Verdict]) -> Summary:
    """The score with its 95% interval, its chance level and the number of rows behind it."""
    every = counts_of(metric, verdicts)
    verdicts = [verdict for verdict, kind in zip(verdicts, every, strict=True) if kind]
    kinds = [kind for kind in every if kind]
    if (score := value_of(metric, kinds)) is None:
        return {"score": None, "ci95": None, "chance": None, "n": len(verdicts)}
    if metric.interval:
        bounds = metric.interval(verdicts)
    else:
        bounds = _interval(metric, score, _by_cluster(verdicts, kinds), metric.bounds)
    return {"score": score, "ci95": bounds, "chance": metric.chance and metric.chance(verdicts), "n": len(verdicts)}


def breakdown(metric: Metric, verdicts: Iterable[Verdict], label: str) -> dict[str, Summary]:
    return {name: summary(metric, group) for name, group in group_by(verdicts, label).items()}


def difference(metric: Metric, first: Sequence[Verdict], second: Sequence[Verdict]) -> dict[str, Any]:
    """Second minus first, with its interval and p-value. The two hold the same examples in the same order."""
    before, after = counts_of(metric, first), counts_of(metric, second)
    a, b = value_of(metric, before), value_of(metric, after)
    n = sum(bool(one or other) for one, other in zip(before, after, strict=True))
    if a is None or b is None:
        return {"a": a, "b": b, "difference": None, "ci95": None, "p_value": None, "n": n}
    # It is resampled one way round, so that either order agrees.
    if is_turned := a < b or (a == b and repr(before) < repr(after)):
        first, before, after = second, after, before

    def change(both: Totals) -> Any:
        old, new = (defaultdict(float, {key: both[side, key] for own, key in both if own == side}) for side in (0, 1))
        return metric.from_totals(new) - metric.from_totals(old)

    paired = [
        (*(((0, key), count) for key, count in one), *(((1, key), count) for key, count in other))
        for one, other in zip(before, after, strict=True)
    ]
    reach = metric.bounds[1] - metric.bounds[0]
    as_one = Metric(metric.name, metric.counts, change, span=metric.span)
    bounds = _interval(as_one, min(a, b) - max(a, b), _by_cluster(first, paired), (-reach, reach))
    if is_turned:
        bounds = [0 - end for end in reversed(bounds)]
    found = p_value(metric, first, before, after)
    return {"a": a, "b": b, "difference": b - a, "ci95": bounds, "p_value": found, "n": n}


def p_value(metric: Metric, verdicts: Sequence[Verdict], before: Sequence[Kind], after: Sequence[Kind]) -> float:
    """Two-sided, from swapping two runs' counts for these verdicts' examples, cluster by cluster.

    It is exact where the swaps can be enumerated, as they can for right-or-wrong rows: that is McNemar's test.
    """
    import numpy as np

    rises, sizes = Counter[Kind](), Counter[Kind]()
    for (one, other), size in Counter(zip(*(_by_cluster(verdicts, k) for k in (before, after)), strict=True)).items():
        moved = {} if one == other else _totals({other: 1, one: -1})
        if step := tuple(sorted(((key, count) for key, count in moved.items() if abs(count) > 1e-12), key=repr)):
            sign = 1 if step[0][1] > 0 else -1  # a step and its opposite are one kind
            step = tuple((key, sign * count) for key, count in step)
            sizes[step] += size
            rises[step] += size * (sign > 0)
    if not sizes:
        return 1.0
    first, second = _totals(Counter(before)), _totals(Counter(after))
    keys = list({**first, **second})
    steps, (start, end) = _matrix(sizes, keys), _matrix([tuple(first.items()), tuple(second.items())], keys)
    lowest = np.array([rises[step] - size for step, size in sizes.items()])

    def gap(swapped: Any) -> Any:
        shift = (swapped + lowest) @ steps
        return np.abs(_scores(metric, keys, end - shift) - _scores(metric, keys, start + shift))

    observed, counts = gap(-lowest[None])[0] - 1e-9, list(sizes.values())
    if math.prod(count + 1 for count in counts) <= _MOST_ENUMERATED:
        every = np.indices([count + 1 for count in counts]).reshape(len(counts), -1).T
        chances = math.prod(binomial(count, 0.5)[every[:, index]] for index, count in enumerate(counts))
        return min(1.0, float(np.sum(chances * ~(gap(every) < observed))))
    generator = np.random.default_rng(0)
    draws = (generator.binomial(counts, 0.5, (size, len(counts))) for size in _batches(PERMUTATIONS, len(counts)))
    return (1 + sum(int(np.sum(~(gap(swapped) < observed))) for swapped in draws)) / (1 + PERMUTATIONS)


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values corrected for their number, in the order given."""
    corrected, highest = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        corrected[index] = highest = min(1.0, max(highest, (len(p_values) - rank) * p_values[index]))
    return corrected


def binomial(trials: int, probability: float) -> Any:
    """The probability of each count of successes, from none to all."""
    import numpy as np

    counts = np.arange(trials + 1)
    if probability == 1:
        return np.where(counts == trials, 1.0, 0.0)
    log_ways = np.concatenate([[0], np.cumsum(np.log((trials - counts[:-1]) / counts[1:]))])
    return np.exp(log_ways + counts * math.log(probability) + (trials - counts) * math.log1p(-probability))


def as_figure(number: Any) -> float | None:
    """A number as a result holds it: None for NaN, and rounded so that 0.58 of the rows prints as 58.0."""
    return round(float(number), 12) if math.isfinite(number) else None


def _totals(kinds: Mapping[Kind, int]) -> Totals:
    terms: dict[Any, list[float]] = {}
    for kind, size in kinds.items():
        for key, count in kind:
            terms.setdefault(key, []).append(size * count)
    return defaultdict(float, {key: math.fsum(each) for key, each in terms.items()})  # whatever the rows' order


def _scores(metric: Metric, keys: Sequence[Any], sums: Any) -> Any:
    import numpy as np

    with np.errstate(all="ignore"):
        return metric.from_totals(defaultdict(float, zip(keys, sums.T, strict=True))) + np.zeros(len(sums))


def _by_cluster(verdicts: Sequence[Verdict], kinds: Sequence[Kind]) -> Sequence[Kind]:
    if not any(verdict.cluster for verdict in verdicts):
        return kinds
    clusters: dict[str, Kind] = {}
    for verdict, kind in zip(verdicts, kinds, strict=True):
        name = verdict.cluster or verdict.uid
        clusters[name] = tuple(_totals(Counter([clusters[name], kind])).items()) if name in clusters else kind
    return list(clusters.values())


def _matrix(kinds: Iterable[Kind], keys: Sequence[Any]) -> Any:
    import numpy as np

    listed, places = list(kinds), {key: place for place, key in enumerate(keys)}
    matrix = np.zeros((len(listed), len(keys)))
    for row, kind in enumerate(listed):
        for key, count in kind:
            matrix[row, places[key]] = count
    return matrix


def _batches(total: int, width: int) -> Iterator[int]:
    step = max(1, _CELLS_AT_ONCE // width)
    return (min(step, total - done) for done in range(0, total, step))


def _interval(metric: Metric, centre: float, clusters: Sequence[Kind], bounds: tuple[float, float]) -> list[float]:
    """From the variance under the Bayesian bootstrap, whose weights are never zero, so no small task drops out.

    The variance gains that of one more cluster that differs by the metric's `span`, as in Agresti and Min's
    interval, so that rows which all agree do not claim certainty.
    """
    import numpy as np
    from scipy.special import stdtrit

    sizes = Counter(filter(None, clusters))
    kinds, count, generator = sorted(sizes, key=repr), sizes.total(), np.random.default_rng(0)
    keys = list(dict.fromkeys(key for kind in kinds for key, _ in kind))
    matrix, shapes = _matrix(kinds, keys), [sizes[kind] for kind in kinds]
    # The sum of a kind's exponential weights is one draw from a gamma distribution.
    weights = (generator.standard_gamma(shapes, (size, len(kinds))) for size in _batches(RESAMPLES, len(kinds)))
    scores = np.concatenate([_scores(metric, keys, some @ matrix) for some in weights])
    variance = float(np.nanvar(scores)) * (count + 1) / max(count - 1, 1) + (metric.span / (count + 2)) ** 2
    half = float(stdtrit(max(count - 1, 1), 0.975)) * math.sqrt(variance)
    low, high = min(bounds[0], centre), max(bounds[1], centre)  # an authors' formula may leave its scale
    return [round(max(centre - half, low), 9), round(min(centre + half, high), 9)]
