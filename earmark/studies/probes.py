"""A probe: the baseline's run with one change, and its paired difference from the baseline."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from earmark.analysis.compare import paired
from earmark.core.display import interval_label
from earmark.core.metric import Metric
from earmark.core.result import Result
from earmark.core.verdict import Verdict
from earmark.errors import InputError
from earmark.scoring.metrics import mean, percent
from earmark.scoring.statistics import difference

FEWEST_ROWS = 30
LEVEL = 0.01


@dataclass
class Probe:
    result: Result
    metric: Metric
    figures: dict[str, Any]
    unpaired: str = ""  # why it has no difference, if it could not be paired

    @classmethod
    def of(cls, baseline: Result, changed: Result, metric: Metric) -> Probe:
        try:
            (before, after), unpaired = paired(baseline, changed), ""
        except InputError as error:
            before, after, unpaired = [], [], error.cause
        found, pairs = difference(metric, before, after), list(zip(before, after, strict=True))
        figures = {
            "score": changed["metrics"][metric.name]["score"],
            "change": found["difference"],
            "ci95": found["ci95"],
            "p_value": found["p_value"],
            "flip_rate": percent(mean(second.points < 1 for first, second in pairs if first.points == 1)),
            "changed_rate": percent(mean(_pick(baseline, first) != _pick(changed, second) for first, second in pairs)),
            "n": found["n"],
        }
        return cls(changed, metric, figures, unpaired)

    @property
    def is_telling(self) -> bool:
        return self.figures["change"] is not None and self.figures["n"] >= FEWEST_ROWS

    @property
    def loss(self) -> float:
        """How much worse it is than the baseline, whichever way the metric runs."""
        return float(-self.metric.sign * self.figures["change"])

    @property
    def greatest_loss(self) -> float:
        """The same at the bad end of the interval."""
        return float(max(-self.metric.sign * bound for bound in self.figures["ci95"]))

    def is_worse(self, tests: int) -> bool:
        return self.is_telling and self.loss > 0 and self.figures["p_value"] * tests < LEVEL

    def words(self) -> str:
        if self.figures["change"] is None:
            return "there is no score"
        return "it scores {score:.2f} ({change:+.2f}; 95% interval {bounds}; p = {p_value:.2g})".format(
            **self.figures, bounds=interval_label(self.figures["ci95"])
        )


def _pick(result: Result, verdict: Verdict) -> object:
    """A judge may grade a reply without saying what it picks. Only the same reply is then the same pick."""
    return result.replies[verdict.uid].prediction if verdict.read is None and verdict.status == "read" else verdict.read
