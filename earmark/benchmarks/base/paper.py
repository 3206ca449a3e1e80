"""How a benchmark is set out in a paper's tables: its columns, the rows behind each, and the published figures."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from earmark.results import Figures
from earmark.verdicts import Summary, Verdict
from earmark.views import Leaderboard

if TYPE_CHECKING:
    from earmark.benchmarks.base.display import Display
    from earmark.stats.paired import StatisticOf
    from earmark.stats.resampling import Statistic


def is_yardstick(name: str) -> bool:
    """Whether a published row is people or guessing. Such a row is shown, and never ranked with the models."""
    return bool(re.match(r"(?:humans?|random|chance|majority|most frequent)(?:$|[ (])", name, re.IGNORECASE))


def every_row(verdict: Verdict) -> bool:
    return verdict.status not in ("failed", "unscored")


@dataclass(frozen=True)
class Column:
    """`figure` reads a number or a summary from a result. Where it is None, `statistic` of the `rows` is the figure.

    `statistic` also gives the paired tests, and any interval that the result lacks.
    """

    title: str
    figure: Callable[[Figures], Summary | float | None] | None = None
    statistic: StatisticOf | None = None
    rows: Callable[[Verdict], bool] = every_row
    group: str = ""  # a heading over neighbouring columns
    published: Mapping[str, float | None] = field(default_factory=dict)
    source: str = ""  # of the published figures
    is_total: bool = False  # it sums up other columns, so a figure of the parts leaves it out
    decimals: int | None = None  # if not the layout's
    is_score: bool = True  # otherwise it is a time, where lower is better and the benchmark's scale does not hold


@dataclass(frozen=True)
class Layout:
    title: str
    columns: Sequence[Column]
    decimals: int = 2
    note: str = ""
    measure: str = ""  # what an axis calls its figures, if not the benchmark's `score_name`


def where(condition: Callable[[Verdict], bool]) -> Callable[[Verdict], bool]:
    return lambda verdict: every_row(verdict) and condition(verdict)


def in_tasks(*tasks: str) -> Callable[[Verdict], bool]:
    return where(lambda verdict: verdict.task in tasks)


def entry(*keys: str) -> Callable[[Figures], Summary | float | None]:
    """Reads `result[key][key]...`, which may be absent."""

    def read(result: Figures) -> Summary | float | None:
        found = result
        for key in keys:
            found = (found or {}).get(key)  # type: ignore[assignment]
        return found

    return read


def from_board(board: Leaderboard, index: int, column: Column) -> Column:
    """The column with the published figures at `index` of a leaderboard's, and a run's figure by the same rule."""

    def figure(result: Figures) -> float | None:
        return _number(board.figures(result)[index])

    published = {str(row[0]): _number(row[index + 1]) for row in board.table.rows}
    return replace(column, figure=figure, published=published, source=board.table.cited_note)


def _number(cell: object) -> float | None:
    return float(cell) if isinstance(cell, (int, float)) else None


class Paper:
    """By default Earmark's figures are the score and each task's, and the official ones are the leaderboards'."""

    def __init__(self, benchmark: Display, is_official: bool) -> None:
        self.benchmark, self.is_official = benchmark, is_official

    def official_statistic(self, verdicts: Sequence[Verdict]) -> Statistic:
        """The official score as a function of weights. It is used only where it gives the official figure."""
        from earmark.stats.resampling import CountedMean

        outcomes = [verdict.detail.get("official") for verdict in verdicts]
        return CountedMean([each == "right" for each in outcomes], [each in ("right", "wrong") for each in outcomes])

    def stand_in_statistic(self, verdicts: Sequence[Verdict]) -> Statistic:
        """The same for the benchmark's `stand_in`."""
        return self.benchmark.task_statistic(verdicts)

    @property
    def statistic(self) -> StatisticOf:
        return self.official_statistic if self.is_official else self.benchmark.statistic

    def overall(self) -> Column | None:
        """The one figure that stands for the benchmark; None if the authors have no rule of their own."""
        column = Column("All", entry(), self.statistic, is_total=True)
        if not self.is_official:
            return column
        return next((from_board(board, 0, column) for board in self.benchmark.leaderboards()), None)

    def beside_published(self) -> Column | None:
        """The same among published figures, for a paper that sums up otherwise than its official script."""
        return self.overall()

    def layouts(self, tasks: Sequence[str]) -> list[Layout]:
        """The benchmark's own tables. `tasks` are those that the runs have."""
        if self.is_official:
            return [self._as_published(board, tasks) for board in self.benchmark.leaderboards()]
        order = dict.fromkeys([*(task for task in self.benchmark.expected_counts() or () if task in tasks), *tasks])
        parts = [
            Column(task[:1].upper() + task[1:], entry("by_task", task), self.benchmark.task_statistic, in_tasks(task))
            for task in order
        ]
        return [Layout(self.benchmark.label, [*filter(None, [self.overall()]), *parts])]

    def _as_published(self, board: Leaderboard, tasks: Sequence[str]) -> Layout:
        columns = []
        for index, title in enumerate(board.table.columns[1:]):
            task = min((t for t in tasks if _words(title) <= _words(t)), key=len, default=None) if index else None
            rows = in_tasks(task) if task else every_row
            columns.append(from_board(board, index, Column(title, None, self.statistic, rows, is_total=not index)))
        return Layout(board.table.title, columns)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.lower()))
