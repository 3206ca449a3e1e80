"""How a benchmark's answered rows become verdicts, and its verdicts figures."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from earmark.benchmarks.base.data import Data
from earmark.benchmarks.base.grading import Grading, Plan
from earmark.errors import name_some
from earmark.results import Figures, Row
from earmark.verdicts import Verdict, accuracy, breakdown

if TYPE_CHECKING:
    from earmark.benchmarks.base import Evaluation
    from earmark.stats.resampling import Statistic


class Scoring(Data):
    score_name: ClassVar[str] = "accuracy"
    scale: ClassVar[tuple[float, float]] = (0, 100)
    metric_name: ClassVar[str | None] = None  # for `evaluate.load`, if it is not the benchmark's name
    judge_prompts: ClassVar[Path | None] = None  # a folder of templates for its own kinds of `Case`
    # Whether `grade` gives each row the same verdict in any company, and later hooks only read rows and verdicts.
    grades_in_pieces: ClassVar[bool] = False
    # A module with FLAG and main(argv), which takes over `earmark score` when FLAG is given.
    official_command: ClassVar[str | None] = None

    def refuse_unscorable(self, rows: Iterable[Row], plan: Plan) -> None:
        """Raise, before a run's first call, what `grade` or `aggregate` would raise after its last."""

    def grade(self, rows: Sequence[Row], grading: Grading) -> list[Verdict]:
        """One verdict per row, in order. By default, a point for picking the answer of the row's `question`."""
        from earmark.benchmarks.base.picks import grade_questions

        return grade_questions(self, rows, grading)

    def aggregate(self, verdicts: Sequence[Verdict], grading: Grading) -> Figures:
        """`score`, `ci95`, `chance`, `n`, the breakdowns, and optionally `official` and `warnings`.

        It may add `setup`, a dict of what else decided the score, and `unranked`, a list of reasons in a few words.
        """
        return {**accuracy(verdicts), "by_task": breakdown(verdicts, lambda verdict: verdict.task)}

    def statistic(self, verdicts: Sequence[Verdict]) -> Statistic:
        """`score` as a function of the verdicts' weights."""
        from earmark.stats.resampling import GroupMean

        return GroupMean([verdict.points for verdict in verdicts])

    def task_statistic(self, verdicts: Sequence[Verdict]) -> Statistic:
        """The same for one task's entry in `by_task`."""
        return self.statistic(verdicts)

    def shortfall(self, verdicts: Sequence[Verdict]) -> str | None:
        """How these rows fall short of the full benchmark; None if they do not."""
        expected, counts = self.expected_counts() or {}, Counter(verdict.task for verdict in verdicts)
        short = [task for task, count in expected.items() if counts[task] < count]
        if not short:
            return None
        return f"{len(verdicts):,} of {sum(expected.values()):,} rows; short of rows in {name_some(short, 4)}"

    def combine(self, evaluations: Sequence[Evaluation]) -> Figures | None:
        """One result from runs of different configs, for a benchmark that pairs them."""
        return None
