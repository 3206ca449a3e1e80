"""`evaluate.load("humdial")`, with the configs `actions` (the default), `duplex` and `emotion`."""

from typing import Any

from earmark.benchmarks.humdial.actions import score_actions
from earmark.benchmarks.registry import load_benchmark
from earmark.core.benchmark import Benchmark, Figures
from earmark.metrics.base import BenchmarkMetric
from earmark.metrics.inputs import reference_rows
from earmark.settings import refuse_unknown


class Humdial(BenchmarkMetric):
    """HumDial's scores: from action labels, from a duplex system's audio, or from emotional dialogues."""

    benchmark_name = "humdial"

    @property
    def takes_actions(self) -> bool:
        return self.config_name in ("default", "actions")

    @property
    def benchmark(self) -> Benchmark:
        return load_benchmark("humdial", None if self.takes_actions else self.config_name)

    def reference_rows(self, references: Any) -> Any:
        if not self.takes_actions:
            return super().reference_rows(references)
        return reference_rows(references, lambda column: column == "action", "action")

    def score(self, predictions: Any, references: Any, settings: dict[str, Any]) -> Figures:
        if not self.takes_actions:
            return super().score(predictions, references, settings)
        refuse_unknown(settings, "HumDial (actions)")
        return score_actions(predictions, references)
