"""HumDial's tables: the parts of each track's final score, as the challenge gives them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from earmark.benchmarks.base.paper import Column, Layout, Paper, entry, from_board, where
from earmark.benchmarks.humdial import duplex_totals, emotion_totals
from earmark.benchmarks.humdial.plain import LANGUAGE_NAMES
from earmark.benchmarks.humdial.ratings import ALL_DIMENSIONS, DIMENSIONS
from earmark.benchmarks.humdial.timing_rules import succeeds
from earmark.benchmarks.humdial.timing_totals import is_timed
from earmark.core.display import published_rows
from earmark.loaders.humdial import LANGUAGES
from earmark.loaders.humdial.scenarios import INTERRUPTIONS, SCENARIOS
from earmark.stats.resampling import GroupMean, Statistic
from earmark.verdicts import Verdict

# In the order of the leaderboard's figures.
_DUPLEX = ("final", "interruption", "rejection", "delay_score", "total_delay")
_EMOTION = (ALL_DIMENSIONS, DIMENSIONS["task1"], DIMENSIONS["task2"], *((name,) for name in DIMENSIONS["task3"]))


def _is_labelled(verdict: Verdict) -> bool:
    """An unjudged row still has its latencies."""
    return verdict.task in SCENARIOS and verdict.status != "failed"


class DuplexPaper(Paper):
    def _column(self, index: int) -> Column:
        board, key = self.benchmark.leaderboards()[0], _DUPLEX[index]

        def statistic(verdicts: Sequence[Verdict]) -> Statistic:
            totals = duplex_totals.Totals(verdicts, self.is_official)
            return lambda weights: totals.figures(weights)["all"][key]

        title, figure = board.table.columns[index + 1], entry(key) if index else entry()
        column = Column(title, figure, statistic, _is_labelled, is_total=not index, is_score=key != "total_delay")
        return from_board(board, index, column) if self.is_official else column

    def stand_in_statistic(self, verdicts: Sequence[Verdict]) -> Statistic:
        """The timing score: the mean of the two sides' rates of success."""
        timed = [index for index, verdict in enumerate(verdicts) if is_timed(verdict)]
        rows = [verdicts[index] for index in timed]
        sides = GroupMean([succeeds(v.task, v.detail["action"]) for v in rows], [v.task in INTERRUPTIONS for v in rows])
        return lambda weights: sides(weights[:, timed])

    def overall(self) -> Column:
        return self._column(0)

    def layouts(self, tasks: Sequence[str]) -> list[Layout]:
        columns = [self._column(index) for index in (1, 2, 4, 3, 0)]
        columns[2] = replace(columns[2], decimals=3)
        note = "Scores run from 0 to 100. For the delay, lower is better."
        return [Layout("HumDial Track II (duplex)", columns, 1, note, "score")]


class EmotionPaper(Paper):
    def _counts(self, verdict: Verdict) -> bool:
        return not (self.is_official and verdict.status == "missing")

    def overall(self) -> Column | None:
        if not self.is_official:
            return super().overall()
        published = {row["team"]: float(row["final_overall"]) for row in published_rows("humdial_track1_results")}
        source = self.benchmark.leaderboards()[0].table.cited_note
        figure, rows = entry("official", "final"), where(self._counts)
        return Column("Final", figure, emotion_totals.Totals, rows, published=published, source=source)

    def _column(self, language: str, index: int) -> Column:
        board, dimensions = self.benchmark.leaderboards()[1 + LANGUAGES.index(language)], _EMOTION[index]
        tasks = [task for task, names in DIMENSIONS.items() if set(names) & set(dimensions)]
        column = Column(
            board.table.columns[index + 1],
            None if index else entry("by_language", language),
            lambda verdicts: emotion_totals.Totals(verdicts, dimensions),
            where(lambda v: v.task in tasks and v.row["language"] == language and self._counts(v)),
            group="Task 3" if len(dimensions) == 1 else "",
            is_total=not index,
        )
        return from_board(board, index, column) if self.is_official else column

    def layouts(self, tasks: Sequence[str]) -> list[Layout]:
        return [
            Layout(
                f"HumDial Track I (emotion), {LANGUAGE_NAMES[language]}",
                [self._column(language, index) for index in (1, 2, 3, 4, 5, 0)],
                note="Ratings run from 1 to 5.",
                measure="rating",
            )
            for language in LANGUAGES
        ]
