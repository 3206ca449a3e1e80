"""`evaluate.load("choices")`."""

from earmark.metrics.base import BenchmarkMetric


class Choices(BenchmarkMetric):
    """Accuracy on a multiple-choice set of your own."""

    benchmark_name = "choices"
