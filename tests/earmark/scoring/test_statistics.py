"""The short cuts for large sets give what the plain methods give."""

import numpy as np
import pytest
from threadpoolctl import ThreadpoolController

from earmark.benchmarks.mhb.scoring import WeightedMacroF1
from earmark.stats.kinds import Swaps, merged
from earmark.stats.paired import difference_interval, p_value
from earmark.stats.resampling import GroupMean, bootstrap, cluster_codes
from earmark.verdicts import Verdict

LABELS = ["x", "y", "z"]


def verdicts(seed, count=600):
    generator, made = np.random.default_rng(seed), []
    for number in range(count):
        gold, read = LABELS[number % 3], str(generator.choice(LABELS))
        row = {"uid": f"{number:04d}", "gt_result": {"class_list": LABELS}, "weight": generator.random()}
        task = f"task {number % 2}"
        made.append(Verdict(row, task, points=float(read == gold), read=read, gold=gold, cluster=str(number // 2)))
    return made


def test_swapping_kinds_is_swapping_rows():
    both, clusters = verdicts(0) + verdicts(1), cluster_codes(verdicts(0))
    smaller, kinds = merged(WeightedMacroF1, WeightedMacroF1(both), both)
    swaps, moving = Swaps(kinds, clusters), np.unique(clusters[kinds[:600] != kinds[600:]])
    swapped = np.random.default_rng(0).integers(0, 2, (300, 20), dtype=np.uint8)
    by_row = np.vstack([1 - swapped[clusters], swapped[clusters]]).T.astype(float)
    assert smaller(swaps(swapped[moving])) == pytest.approx(WeightedMacroF1(both)(by_row))


def test_rows_that_a_statistic_tells_apart_are_not_merged():
    def weighted(rows):
        return GroupMean([verdict.points * verdict.row["weight"] for verdict in rows])

    assert merged(weighted, weighted(verdicts(0)), verdicts(0)) is None


def test_the_p_value_is_that_of_plain_permutations():
    first, second = verdicts(0), verdicts(1)
    swapped = np.random.default_rng(5).integers(0, 2, (4000, 300))[:, cluster_codes(first)]
    swapped[0] = 0
    weights, statistic = np.hstack([swapped, 1 - swapped]).astype(float), WeightedMacroF1(first + second)
    sizes = np.abs(statistic(weights) - statistic(1 - weights))
    assert p_value(WeightedMacroF1, first, second) == pytest.approx(np.mean(sizes >= sizes[0]), abs=0.03)


def test_runs_that_agree_on_every_row_do_not_differ():
    assert p_value(WeightedMacroF1, verdicts(0), verdicts(0)) == 1


@pytest.mark.parametrize("count", [200, 1000, 6000])
def test_pooled_weights_give_the_bootstraps_exact_spread(count):
    points = np.arange(count) < 0.3 * count  # in order, which would show up any likeness of neighbours' weights
    spread = np.std(bootstrap(GroupMean(list(points)), np.arange(count)))
    assert spread == pytest.approx(100 * np.sqrt(0.3 * 0.7 / (count + 1)), rel=0.05)


@pytest.mark.parametrize("measure", [p_value, difference_interval])
def test_resampling_keeps_to_one_thread(measure):
    blas, seen = ThreadpoolController().select(user_api="blas"), set()

    def statistic_of(rows):
        def statistic(weights):
            seen.update(library["num_threads"] for library in blas.info())
            return WeightedMacroF1(rows)(weights)

        return statistic

    with blas.limit(limits=2):
        measure(statistic_of, verdicts(0, 30), verdicts(1, 30))
    assert seen <= {1}
