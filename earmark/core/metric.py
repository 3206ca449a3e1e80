"""A metric: counts for each verdict, and one function of their totals."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from earmark.core.verdict import Verdict

# Numbers under keys of the metric's own choosing. It is empty for a verdict that the metric leaves out.
Counts = Mapping[Any, float]
# The sums under those keys. Each is a float, or an array with an entry for each resample. An absent key reads as 0.
Totals = Mapping[Any, Any]
# `score`, `ci95`, `chance` and `n`.
Summary = dict[str, Any]


@dataclass(frozen=True)
class Metric:
    """Scores, intervals, paired tests and breakdowns all come from `counts` and `from_totals`."""

    name: str  # its key in a result's `metrics`
    counts: Callable[[Verdict], Counts]  # it never sees a failed verdict
    from_totals: Callable[[Totals], Any]  # plain arithmetic, so that it takes arrays too; NaN means no score
    higher_is_better: bool = True
    title: str = ""  # what a reader calls it, if not its name
    bounds: tuple[float, float] = (0, 100)  # the lowest and highest that it can be
    span: float = 100  # how far apart a good and a bad example lie, which keeps a few like rows from seeming certain
    interval: Callable[[Sequence[Verdict]], list[float]] | None = None  # a closed form, in place of resampling
    chance: Callable[[Sequence[Verdict]], float | None] | None = None  # what guessing would score

    @property
    def label(self) -> str:
        return self.title or self.name

    @property
    def sign(self) -> int:
        """A difference times this is positive where it is for the better."""
        return 1 if self.higher_is_better else -1
