"""The macro-F1 that guessing earns on average.

F1 is a ratio, so its mean is not the ratio of the mean counts, and on a few rows the two lie far apart.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from functools import reduce

import numpy as np

from earmark.core.verdict import Verdict
from earmark.scoring.statistics import binomial


def expected_macro_f1(verdicts: Sequence[Verdict], classes: Sequence[str]) -> float:
    """In percent, exactly, when each row's guess is uniform over that row's class list."""
    kinds = Counter((tuple(verdict.labels["classes"]), verdict.gold) for verdict in verdicts)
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
            guesses = (binomial(n - (p == probability), p) for p, n in sorted(rows.items()))
            others = reduce(lambda first, second: np.convolve(first, second).astype(float), guesses)
            total.append(2 * count * probability * math.fsum(others / (support + 1 + np.arange(len(others)))))
    return 100 * math.fsum(total) / len(classes)
