"""`evaluate.load("hpsu_judge")`."""

from earmark.metrics.base import BenchmarkMetric


class HpsuJudge(BenchmarkMetric):
    """HPSU's mean over tasks. Rules read what they can, and an optional judge reads the rest."""

    benchmark_name = "hpsu"
