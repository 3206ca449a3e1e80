"""HPSU's table: for each language, the 16 tasks as basic perception and complex reasoning."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from earmark.benchmarks.base.paper import Column, Layout, Paper, entry, where
from earmark.core.display import published_rows
from earmark.loaders.hpsu.records import TASKS
from earmark.verdicts import Verdict, mean

if TYPE_CHECKING:
    from earmark.stats.resampling import Statistic

# Social Attributes and Emotion Recognition are basic, and the other three categories complex.
GROUPS = {"Basic": TASKS[:6], "Complex": TASKS[6:]}
_LANGUAGES = {"en": "English", "zh": "Chinese"}
_SOURCE = "Source: arXiv 2511.23178, where a judge read every reply. The means are our arithmetic on its figures."


def _mean_of_cells(verdicts: Sequence[Verdict]) -> Statistic:
    from earmark.stats.resampling import GroupMean

    return GroupMean([v.points for v in verdicts], [(v.task, v.row["language"]) for v in verdicts])


class HpsuPaper(Paper):
    def official_statistic(self, verdicts: Sequence[Verdict]) -> Statistic:
        return self.benchmark.statistic(verdicts)

    def _counts(self, verdict: Verdict) -> bool:
        """The authors' script never sees a row that has no prediction."""
        return not (self.is_official and verdict.status == "missing")

    def _published(self, language: str, tasks: Sequence[str]) -> dict[str, float | None]:
        rows = published_rows("hpsu_results") if self.is_official and self.benchmark.leaderboards() else []
        return {row["model"]: mean(float(row[task]) for task in tasks) for row in rows if row["language"] == language}

    def overall(self) -> Column | None:
        if not self.is_official:
            return super().overall()
        return Column("All", entry("official", "overall"), self.statistic, where(self._counts))

    def beside_published(self) -> Column | None:
        """The authors' script pools the languages, but their paper gives each apart."""
        english, chinese = (self._published(language, TASKS) for language in _LANGUAGES)
        both = {name: mean([english[name], chinese[name]]) for name in english if name in chinese}
        source = f"Every figure is the mean of the 16 tasks in each of the two languages. {_SOURCE}"
        column = Column("All", None, _mean_of_cells, where(self._counts), published=both, source=source)
        return column if both else self.overall()

    def _column(self, language: str, title: str, group: str, tasks: Sequence[str]) -> Column:
        rows = where(lambda v: v.task in tasks and v.row["language"] == language and self._counts(v))
        column = Column(title, None, self.statistic, rows, group, self._published(language, tasks), _SOURCE)
        if len(tasks) > 1:
            return replace(column, is_total=True)
        return column if self.is_official else replace(column, figure=entry("by_language_and_task", language, title))

    def layouts(self, tasks: Sequence[str]) -> list[Layout]:
        layouts = []
        for language, name in _LANGUAGES.items():
            columns = []
            for group, members in GROUPS.items():
                columns += [self._column(language, task, group, [task]) for task in members]
                columns.append(self._column(language, "Mean", group, members))
            columns.append(self._column(language, "All", "", TASKS))
            note = "Scores are in percent, and each mean is over tasks."
            layouts.append(Layout(f"{self.benchmark.label}, {name}", columns, 1, note, "score"))
        return layouts
