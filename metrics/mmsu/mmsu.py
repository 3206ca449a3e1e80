"""`evaluate.load("mmsu")`."""

from earmark.metrics.base import BenchmarkMetric


class Mmsu(BenchmarkMetric):
    """Accuracy on MMSU over every row, beside the authors' own rule."""

    benchmark_name = "mmsu"
