"""`evaluate.load("mhb")`."""

from earmark.metrics.base import BenchmarkMetric


class Mhb(BenchmarkMetric):
    """Macro-F1 on the Machine Hearing Benchmark, weighted by each task's instances."""

    benchmark_name = "mhb"
