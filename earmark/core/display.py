"""Tables and charts as plain data. A benchmark declares them; the terminal and the report draw them."""

from __future__ import annotations

import csv
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

Cell = str | int | float | None


@dataclass
class Table:
    title: str
    columns: list[str]
    rows: list[list[Cell]]
    note: str = ""
    highlighted: frozenset[int] = frozenset()
    sources: Mapping[str, str] = field(default_factory=dict)  # where published figures come from: a name and its URL

    @property
    def cited_note(self) -> str:
        """The note after the sources' names, for a format that has no links."""
        cited = f"Source{'s' * (len(self.sources) > 1)}: {', '.join(self.sources)}." if self.sources else ""
        return f"{cited} {self.note}".strip()

    def text_columns(self) -> list[bool]:
        """Text is aligned left and figures right."""
        return [any(isinstance(row[index], str) for row in self.rows) for index in range(len(self.columns))]


@dataclass
class Leaderboard:
    """A published table, and how to read a result into its columns.

    A row is a name followed by figures, the first of which orders it. Where the source gives ranks, `ranks` has them
    by name, and no other row gets one. Where it is None, the rows are ranked by that figure.
    """

    table: Table
    figures: Callable[[Mapping[str, Any]], list[Cell]]
    ranks: Mapping[str, int] | None = None


@dataclass
class Intervals:
    """A score with its interval and chance level for each name."""

    title: str
    summaries: Mapping[str, Mapping[str, Any]]
    scale: tuple[float, float] = (0, 100)


@dataclass
class Matrix:
    title: str
    row_labels: Sequence[str]
    column_labels: Sequence[str]
    counts: Sequence[Sequence[int]]
    row_title: str = "True answer"
    column_title: str = "Model's answer"


@dataclass
class Stacks:
    """For each name, how its rows divide among some parts."""

    title: str
    counts: Mapping[str, Mapping[str, int]]


@dataclass
class Dots:
    """For each name, one score per series."""

    title: str
    scores: Mapping[str, Mapping[str, float | None]]


@dataclass
class Timeline:
    """Who speaks when, in seconds."""

    title: str
    tracks: Mapping[str, Sequence[Sequence[float]]] = field(default_factory=dict)


Chart = Intervals | Matrix | Stacks | Dots | Timeline

Outcome = Literal["right", "partly right", "wrong", "rated", "unread", "missing", "failed", "not reached", "unscored"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)


@dataclass(frozen=True)
class Reading:
    """A verdict in plain words: what the reply was taken to say, the true answer, and how that was decided.

    `read` and `gold` are None where there is nothing to show, and a page then leaves their lines out.
    """

    read: str | None
    gold: str | None
    reason: str
    notes: tuple[str, ...] = ()  # about the row itself, such as a true answer that is not among the options
    outcome: Outcome = "unscored"  # "not reached" is for a row that a stopped or unfinished run never tried


def cell_label(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:.2f}"
    return "–" if cell is None else f"{cell:,}" if isinstance(cell, int) else cell


def interval_label(bounds: Sequence[float] | None) -> str | None:
    return f"{bounds[0]:.2f} to {bounds[1]:.2f}" if bounds else None


class Display:
    """What a benchmark adds to the views of its results."""

    def lines(self, result: Mapping[str, Any]) -> dict[str, str]:
        """Lines of the headline that it adds or words otherwise, each under a name of one word."""
        return {}

    def tables(self, result: Mapping[str, Any]) -> list[Table]:
        """More than the breakdowns."""
        return []

    def task_label(self, task: str) -> str:
        """What pages call a task, where its stored name is a code."""
        return task


def summary_table(title: str, summaries: Mapping[str, Mapping[str, Any]]) -> Table:
    rows: list[list[Cell]] = [
        [name, summary["score"], interval_label(summary["ci95"]), summary["chance"], summary["n"]]
        for name, summary in summaries.items()
    ]
    return Table(title, [title, "Score", "95% interval", "Chance", "Rows"], rows)


def published_rows(name: str) -> list[dict[str, str]]:
    """A table that ships in a benchmark's folder: `mmsu_results` is `results.csv` in MMSU's."""
    benchmark, _, table = name.partition("_")
    with (Path(__file__).parents[1] / "benchmarks" / benchmark / f"{table}.csv").open(
        encoding="utf-8", newline=""
    ) as file:
        return list(csv.DictReader(file))


def figures(row: Mapping[str, str], columns: Sequence[str]) -> list[Cell]:
    return [float(row[column]) if row[column] else None for column in columns]


def score_of(summaries: Mapping[str, Mapping[str, Any]], name: str) -> float | None:
    score: float | None = summaries.get(name, {}).get("score")
    return score
