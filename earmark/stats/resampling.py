"""Scores as functions of row weights, so that one bootstrap and one permutation test serve them all."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from statistics import NormalDist

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from earmark.stats.threads import one_thread
from earmark.verdicts import Verdict

Array = NDArray[np.float64]
# Takes weights of shape (resamples, rows) and gives each resample's score.
Statistic = Callable[[Array], Array]

RESAMPLES = 2000
_CELLS_AT_ONCE = 2_000_000
_POOL = 2**19
_FEWEST_POOLED = 200


def codes(labels: Sequence[object]) -> NDArray[np.intp]:
    """Each label's rank among the distinct labels."""
    return np.unique([str(label) for label in labels], return_inverse=True)[1]


def ratio(numerator: Array, denominator: Array) -> Array:
    """NaN, and no warning, where there is nothing to divide by."""
    shape = np.broadcast_shapes(numerator.shape, denominator.shape)
    quotient: Array = np.divide(numerator, denominator, out=np.full(shape, np.nan), where=denominator != 0)
    return quotient


def mean_of_present(values: Array) -> Array:
    """The mean along the last axis, leaving out NaN."""
    return ratio(np.nansum(values, axis=-1), np.isfinite(values).sum(axis=-1).astype(float))


def membership(labels: Sequence[object]) -> Array:
    """A (rows, groups) matrix of ones and zeros."""
    groups = codes(labels)
    return np.asarray(groups[:, None] == np.arange(groups.max() + 1), dtype=float)


class GroupMean:
    """The mean over groups of each group's mean points, in percent. One group gives plain accuracy."""

    def __init__(self, points: Sequence[float], groups: Sequence[object] | None = None) -> None:
        self.members = membership(groups) if groups else np.ones((len(points), 1))
        self.points = self.members * np.asarray(points)[:, None]

    @property
    def is_plain(self) -> bool:
        return bool(self.members.shape[1] == 1)

    def __call__(self, weights: Array) -> Array:
        return 100 * mean_of_present(ratio(weights @ self.points, weights @ self.members))


class CountedMean:
    """The mean points, in percent, of the rows that count. Some authors' rules leave out replies."""

    def __init__(self, points: Sequence[float], counts: Sequence[bool]) -> None:
        self.counts = np.asarray(counts, dtype=float)
        self.points = self.counts * np.asarray(points, dtype=float)

    def __call__(self, weights: Array) -> Array:
        return 100 * ratio(weights @ self.points, weights @ self.counts)


def cluster_codes(verdicts: Sequence[Verdict]) -> NDArray[np.intp]:
    return codes([verdict.cluster or verdict.uid for verdict in verdicts])


def batch_sizes(total: int, rows: int) -> Iterator[int]:
    step = max(1, _CELLS_AT_ONCE // rows)
    return (min(step, total - done) for done in range(0, total, step))


def bootstrap(statistic: Statistic, clusters: NDArray[np.intp]) -> Array:
    """The statistic under the Bayesian bootstrap of clusters.

    Its weights are never zero, so no small task or class drops out of a resample.
    """
    generator, count = np.random.default_rng(0), int(clusters.max()) + 1
    edges = np.cumsum([0, *batch_sizes(RESAMPLES, len(clusters))])
    if count < _FEWEST_POOLED:
        weights = _first_draws()[: RESAMPLES * count].reshape(RESAMPLES, count)
        return np.concatenate([statistic(weights[begin:end, clusters]) for begin, end in pairwise(edges)])
    if count > _POOL // 8:
        sizes = batch_sizes(RESAMPLES, len(clusters))
        return np.concatenate([statistic(generator.standard_exponential((size, count))[:, clusters]) for size in sizes])
    # Drawing every weight would take most of the time, so each cluster reads its own stretch of one pool. Within a
    # resample the weights are independent, and two resamples are correlated by about 1 / sqrt(_POOL).
    starts = generator.choice(_POOL, count, replace=False)[clusters]
    return np.concatenate([statistic(_stretches()[starts, begin:end].T) for begin, end in pairwise(edges)])


@cache
def _first_draws() -> Array:
    """Every small set of clusters gets the start of one stream, so that is drawn once."""
    return np.random.default_rng(0).standard_exponential(RESAMPLES * _FEWEST_POOLED)


@cache
def _stretches() -> Array:
    return sliding_window_view(np.random.default_rng(1).standard_exponential(_POOL + RESAMPLES), RESAMPLES)


def student_quantile(freedom: int) -> float:
    """The 97.5% point of Student's t, by the Cornish-Fisher expansion from 3 degrees of freedom on."""
    if freedom < 3:
        return (12.706205, 4.302653)[max(freedom, 1) - 1]
    z = NormalDist().inv_cdf(0.975)
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return z + sum(term / freedom**power for power, term in enumerate(terms, 1))


@one_thread()
def interval(statistic: Statistic, clusters: NDArray[np.intp], span: float = 100.0) -> list[float] | None:
    """A 95% interval around the statistic, from its bootstrap variance.

    The variance gains that of one more cluster that differs by the scale's whole `span`, as in Agresti
    and Min's interval, so that rows which all agree do not claim certainty.
    """
    count = int(clusters.max()) + 1
    centre = float(statistic(np.ones((1, len(clusters))))[0])
    if not np.isfinite(centre):
        return None
    variance = float(np.nanvar(bootstrap(statistic, clusters))) * (count + 1) / max(count - 1, 1)
    half = student_quantile(count - 1) * float(np.sqrt(variance + (span / (count + 2)) ** 2))
    return [centre - half, centre + half]


def clipped(bounds: list[float] | None, low: float, high: float) -> list[float] | None:
    """An interval held within its scale, and rid of the rounding noise that row order leaves."""
    return None if bounds is None else [round(min(max(bound, low), high), 9) for bound in bounds]


def as_figure(values: Array) -> float | None:
    """A statistic's value for one set of weights, as a result holds it; None in place of NaN."""
    return round(float(values[0]), 9) if np.isfinite(values[0]) else None
