"""Tables and charts as plain data. A benchmark declares them; the terminal and the report draw them."""

from __future__ import annotations

import csv
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Literal, Protocol, get_args

from earmark.errors import counted

Cell = str | int | float | None


@dataclass
class Table:
    title: str
    columns: list[str]
    rows: list[list[Cell]]
    note: str = ""
    highlighted: frozenset[int] = frozenset()
    sources: Mapping[str, str] = field(default_factory=dict)  # where published figures come from: a name and its URL

    def text_columns(self) -> list[bool]:
        """Text is aligned left and figures right."""
        return [any(isinstance(row[index], str) for row in self.rows) for index in range(len(self.columns))]


@dataclass
class Leaderboard:
    """A published table, and how to read a result into its columns.

    A row is a name followed by figures, the first of which ranks it.
    """

    table: Table
    figures: Callable[[Mapping[str, Any]], list[Cell]]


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


def standing(result: Mapping[str, Any]) -> str:
    """Why a result cannot be ranked among published ones; empty if it can."""
    reasons = {
        "sample": result["sample"],
        "incomplete": result["failed"],
        "partial": result["partial"],
        "altered": not result.get("setup", {}).get("is_rankable", True),
        "no official score": result["score"] is None,
    }
    return next((reason for reason, holds in reasons.items() if holds), "")


def shown_name(result: Mapping[str, Any]) -> str:
    """A run's name as every table and message gives it, which always tells of an altered setup."""
    name = str(result.get("name") or result.get("model") or "")
    untold = [change for change in result.get("setup", {}).get("altered", []) if change not in name]
    return f"{name} ({', '.join(untold)})" if untold else name


@dataclass(frozen=True)
class ShownScore:
    """The figure that stands for a run. A stand-in must be shown with its `name`, and never ranked with real scores."""

    name: str
    score: float | None
    ci95: Sequence[float] | None
    chance: float | None
    n: int
    is_stand_in: bool = False


class Labelled(Protocol):
    """What a headline needs of a benchmark."""

    score_name: ClassVar[str]

    @property
    def label(self) -> str: ...

    def official_label(self, result: dict[str, Any]) -> str | None: ...

    def stand_in(self, result: dict[str, Any]) -> ShownScore | None: ...


def shown_score(benchmark: Labelled, result: dict[str, Any]) -> ShownScore:
    """A result's `score`, or where that is absent, what its benchmark offers in its place."""
    if result["score"] is None and (other := benchmark.stand_in(result)) and other.score is not None:
        return replace(other, is_stand_in=True)
    return ShownScore(benchmark.score_name, result["score"], result["ci95"], result["chance"], result["n"])


def headline(benchmark: Labelled, result: dict[str, Any]) -> dict[str, str]:
    """A result in a few lines."""
    caveat = f", {standing(result).upper()}" if standing(result) else ""
    shown = shown_score(benchmark, result)
    notes = [f"95% interval {interval_label(shown.ci95)}"] if shown.ci95 else []
    notes += [f"chance {shown.chance:.2f}"] if shown.chance is not None else []
    figure = "none; see the warnings" if shown.score is None else f"{shown.score:.2f} {shown.name}"
    judge, usage = result.get("judge"), result.get("usage")
    lines = {
        "Benchmark": benchmark.label + caveat,
        "Name": shown_name(result) if shown_name(result) != result.get("model") else None,
        "Model": result.get("model"),
        "Score": figure + (f" ({'; '.join(notes)})" if notes else ""),
        "Rows": "{n:,} scored, of which {unread:,} unread and {missing:,} missing; {failed:,} failed".format_map(
            {**result, "n": shown.n}
        )
        + _unscored(benchmark, result, shown),
        "Official": benchmark.official_label(result),
        "Judge": judge
        and f"{judge['model']} ruled on {counted(judge['rows'], 'row')} in {counted(judge['calls'], 'call')} "
        + "({cached:,} cached; {prompt_tokens:,} tokens in, {completion_tokens:,} out)".format_map(judge)
        + (
            " and disagreed with the rules on {disagreements:,} of {compared_with_rules:,}".format_map(judge)
            if judge["compared_with_rules"]
            else ""
        ),
        "Usage": usage
        and usage["prompt_tokens"]
        and f"{counted(usage['calls'], 'call')}; "
        + "{prompt_tokens:,} tokens in, {completion_tokens:,} out".format_map(usage),
        "Signature": result.get("signature"),
    }
    return {name: text for name, text in lines.items() if text}


def _unscored(benchmark: Labelled, result: Mapping[str, Any], shown: ShownScore) -> str:
    if not (count := result.get("unscored")):
        return ""
    return f"; {count:,} unscored" + (f" for the {benchmark.score_name}" if shown.is_stand_in else "")


def summary_table(title: str, summaries: Mapping[str, Mapping[str, Any]]) -> Table:
    rows: list[list[Cell]] = [
        [name, summary["score"], interval_label(summary["ci95"]), summary["chance"], summary["n"]]
        for name, summary in summaries.items()
    ]
    return Table(title, [title, "Score", "95% interval", "Chance", "Rows"], rows)


def published_rows(name: str) -> list[dict[str, str]]:
    """A table that ships in a benchmark's folder: `mmsu_results` is `results.csv` in MMSU's."""
    benchmark, _, table = name.partition("_")
    with (Path(__file__).parent / "benchmarks" / benchmark / f"{table}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def figures(row: Mapping[str, str], columns: Sequence[str]) -> list[Cell]:
    return [float(row[column]) if row[column] else None for column in columns]


def score_of(summaries: Mapping[str, Mapping[str, Any]], name: str) -> float | None:
    score: float | None = summaries.get(name, {}).get("score")
    return score
