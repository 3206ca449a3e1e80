"""The declaration of a benchmark. The runner, the command line, the Hub calls and reports see only this."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from earmark.benchmarks.base.asking import Asking, Presentation, Session
from earmark.benchmarks.base.data import Data, Part, Question, stamp
from earmark.benchmarks.base.display import Display
from earmark.benchmarks.base.grading import Grading, Plan
from earmark.benchmarks.base.matching import Matching
from earmark.benchmarks.base.options import Option, Stage
from earmark.benchmarks.base.scoring import Scoring
from earmark.loaders.source import Source
from earmark.results import Figures
from earmark.verdicts import Verdict

__all__ = [
    "Asking",
    "Benchmark",
    "Data",
    "Display",
    "Evaluation",
    "Grading",
    "Matching",
    "Option",
    "Part",
    "Plan",
    "Presentation",
    "Question",
    "Scoring",
    "Session",
    "Stage",
    "stamp",
]


class Benchmark(Asking, Matching, Display):
    """Rows, prompt, scorer, breakdowns and published results. Each base class holds the hooks of one job.

    A subclass sets `name` and writes `rows`, `reference`, and either `question` or `grade`; the rest has defaults.
    A row is a dict with `uid`, `prompt` and `audio` (a `Clip`). For grading it also has `prediction`, or `error`
    if the call failed, or `missing`.
    """

    @classmethod
    def for_config(cls, config: str | None) -> Benchmark:
        return cls(config)


@dataclass
class Evaluation:
    """A result with the evidence for it."""

    benchmark: Benchmark
    verdicts: list[Verdict]
    result: Figures
    name: str = ""
    source: Source | None = None  # where its audio can be found, if that is known
    path: Path | None = None  # where its predictions were read
    # The prompts that a prediction file holds, by each row's `where`. A row's own `prompt` may be only Earmark's.
    stored_prompts: Mapping[str, str] = field(default_factory=dict, kw_only=True)
