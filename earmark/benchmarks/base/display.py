"""How a benchmark's results and rows are shown."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from earmark.benchmarks.base.grading import Grading
from earmark.benchmarks.base.paper import Paper
from earmark.benchmarks.base.plain import NOT_AN_OPTION, outcome, reason_in_words
from earmark.benchmarks.base.scoring import Scoring
from earmark.errors import InputError
from earmark.loaders.clips import Clip
from earmark.results import Figures, Row
from earmark.verdicts import Verdict
from earmark.views import Chart, Intervals, Leaderboard, Reading, ShownScore, Table, Timeline, row_counts, summary_table

if TYPE_CHECKING:
    from earmark.benchmarks.base import Evaluation


class Display(Scoring):
    # Result keys that hold a summary per name, and their titles.
    breakdowns: ClassVar[Mapping[str, str]] = {"by_task": "Task"}
    paper: ClassVar[type[Paper]] = Paper  # its columns in `earmark table` and `earmark plot`

    def official_label(self, result: Figures) -> str | None:
        """The authors' own figure, in a few words. It starts with the figure, on the scale of `score`."""
        return None

    def rows_label(self, result: Figures) -> str:
        """What became of the rows, in a sentence or two."""
        return row_counts(result)

    def task_label(self, task: str) -> str:
        """What pages call a task, where its stored name is a code."""
        return task

    def further_lines(self, result: Figures) -> Mapping[str, str]:
        """More lines for the headline, each under a name of one word."""
        return {}

    def stand_in(self, result: Figures) -> ShownScore | None:
        """A figure to show where `score` is None, under a name that says whose it is. See `views.shown_score`."""
        return None

    def by_stand_in(self, evaluation: Evaluation) -> Evaluation | None:
        """The run as if its stand-in were its score, so that two such runs can be compared."""
        return None

    def tables(self, result: Figures) -> Iterator[Table]:
        return (summary_table(title, result[key]) for key, title in self.breakdowns.items() if result.get(key))

    def charts(self, result: Figures, verdicts: Sequence[Verdict]) -> Iterator[Chart]:
        yield Intervals("Score by task", result["by_task"], self.scale)

    def error_tables(self, verdicts: Sequence[Verdict]) -> Iterator[Table]:
        """What a diagnosis shows of where the points are lost."""
        return iter(())

    def leaderboards(self) -> list[Leaderboard]:
        return []

    def transcript(self, verdict: Verdict) -> tuple[str, str]:
        """What was asked and what was answered, for the row browser."""
        reply = verdict.row.get("prediction")
        return str(verdict.row.get("prompt") or ""), "" if reply is None else str(reply)

    def in_plain_words(self, verdict: Verdict) -> Reading:
        """How a row was graded, for a reader who has not seen the code."""
        notes = (NOT_AN_OPTION,) if verdict.detail.get("unanswerable") else ()
        reason = reason_in_words(verdict, self.how_graded(verdict))
        return Reading(verdict.read, verdict.gold, reason, notes, outcome(verdict))

    def how_graded(self, verdict: Verdict) -> str | None:
        """A sentence for a `reason` that is the benchmark's own, and not the answer reader's."""
        return None

    def preview(self, row: Row) -> tuple[str, str]:
        """An unanswered row's prompt and true answer. The prompt goes with the row's `audio`."""
        verdict = self.grade([{**row, "prediction": None, "missing": True}], Grading())[0]
        return self.transcript(verdict)[0], verdict.gold or ""

    def preview_clips(self, row: Row) -> Mapping[str, Clip]:
        """Everything that the model hears of an unanswered row, in order. A turn's label has its words."""
        return {"Input": row["audio"]} if row.get("audio") else {}

    def timeline(self, verdict: Verdict) -> Timeline | None:
        return None

    def recordings(self, row: Row, verdict: Verdict) -> Mapping[str, Clip]:
        """The clips to play for a verdict; `row` is the data's row, with its audio."""
        return {"Input": row["audio"]} if row.get("audio") else {}

    def write_submission(self, rows: Sequence[Row], out: Path) -> None:
        raise InputError(f"{self.label} has no submission layout.", remedy="Use the run's predictions.jsonl.")
