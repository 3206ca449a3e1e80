"""The macro-F1 that guessing earns on average.

F1 is a ratio, so its mean is not the ratio of the mean counts, and on a few rows the two lie far apart.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from functools import reduce

import numpy as np

from earmark.stats.resampling import Array
from earmark.verdicts import Verdict


def expected_macro_f1(verdicts: Sequence[Verdict], classes: Sequence[str]) -> float:
    """In percent, exactly, when each row's guess is uniform over that row's class list."""
    kinds = Counter((tuple(verdict.row["gt_result"]["class_list"]), verdict.gold) for verdict in verdicts)
    total = []
    for label in classes:
        rows: Counter[float] = Counter()  # by their probability of guessing this label
        true_rows: Counter[float] = Counter()
        for (listed, gold), count in kinds.items():
            if probability := listed.count(label) / len(listed):
                rows[probability] += count
                true_rows[probability] += count * (gold == label)
        support = sum(count for (_, gold), count in kinds.items() if gold == label)
        # F1 is 2 * hits / (support + guesses). Given that one row is a hit, the guesses are 1 and those of the others.
        for probability, count in sorted(true_rows.items()):
            guesses = (_binomial(n - (p == probability), p) for p, n in sorted(rows.items()))
            others = reduce(lambda first, second: np.convolve(first, second).astype(float), guesses)
            total.append(2 * count * probability * math.fsum(others / (support + 1 + np.arange(len(others)))))
    return 100 * math.fsum(total) / len(classes)


def _binomial(trials: int, probability: float) -> Array:
    """The probability of each count of successes, from none to all."""
    counts = np.arange(trials + 1)
    if probability == 1:
        return np.where(counts == trials, 1.0, 0.0)
    log_ways = np.concatenate([[0], np.cumsum(np.log((trials - counts[:-1]) / counts[1:]))])
    masses: Array = np.exp(log_ways + counts * math.log(probability) + (trials - counts) * math.log1p(-probability))
    return masses
