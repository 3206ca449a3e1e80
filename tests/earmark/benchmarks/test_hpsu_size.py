from pathlib import Path

import pytest

import earmark
from earmark.benchmarks.registry import load_benchmark
from earmark.verdicts import Verdict


@pytest.mark.parametrize(("rows", "is_partial"), [(18_000, True), (20_365, True), (20_366, False)])
def test_hpsu_is_whole_only_with_all_its_rows(rows, is_partial):
    verdicts = [Verdict({"language": ("en", "zh")[n // 16 % 2]}, f"task {n % 16}") for n in range(rows)]
    assert bool(load_benchmark("hpsu").shortfall(verdicts)) is is_partial


def test_checking_a_short_copy_says_that_it_is_short(cli):
    folder = Path(earmark.__file__).parent / "samples" / "hpsu"
    assert "where HPSU has 20,366" in cli("check", "hpsu", "--data", folder).err
    assert "only part" not in cli("check", "hpsu", "--sample").err
    assert "only part" not in cli("check", "hpsu", "--config", "hpsc", "--data", folder).err
