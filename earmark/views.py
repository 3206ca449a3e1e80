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

    def further_lines(self, result: dict[str, Any]) -> Mapping[str, str]: ...

    def rows_label(self, result: dict[str, Any]) -> str: ...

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
        "Rows": benchmark.rows_label(result),
        "Official": benchmark.official_label(result),
        **benchmark.further_lines(result),
        "Judge": judge and _judge_label(judge),
        "Usage": usage and usage["prompt_tokens"] and f"{counted(usage['calls'], 'call')}; {_tokens(usage)}",
        "Signature": result.get("signature"),
    }
    return {name: text for name, text in lines.items() if text}


def tally(*counts: tuple[int, str, str]) -> str:
    """Counts with their singular and plural words, as `1 was unread and 2 were missing`. Zeros are left out."""
    said = [counted(*each) for each in counts if each[0]]
    return " and ".join(filter(None, [", ".join(said[:-1]), *said[-1:]]))


def row_counts(result: Mapping[str, Any], state: str = "scored", unscored: str = "could not be scored") -> str:
    """What became of a result's rows. `state` says what was done with `n` of them, and `unscored` why not others."""
    as_wrong, not_reached = result.get("failed_as_wrong", 0), result.get("not_reached", 0)
    within = tally(
        (result["unread"], "was unread", "were unread"),
        (result["missing"] - as_wrong, "had no prediction", "had no prediction"),
        (as_wrong, "got no result and counts as wrong", "got no result and count as wrong"),
    )
    left_out = tally(
        (result["failed"] - not_reached, "failed", "failed"),
        (not_reached, "was never reached", "were never reached"),
        (result.get("unscored", 0), unscored, unscored),
    )
    if not result["n"]:
        return f"No row was {state}" + (f": {left_out}." if left_out else ".")
    counts = f"{counted(result['n'], 'row was', 'rows were')} {state}" + (f", of which {within}." if within else ".")
    return counts + (f" Another {left_out}." if left_out else "")


def _tokens(usage: Mapping[str, Any]) -> str:
    return "{prompt_tokens:,} tokens in, {completion_tokens:,} out".format_map(usage)


def _judge_label(judge: Mapping[str, Any]) -> str:
    said = f"{judge['model']} ruled on {counted(judge['rows'], 'row') if judge['rows'] else 'no row'}"
    if cost := tally((judge["calls"], "call", "calls"), (judge["cached"], "cached ruling", "cached rulings")):
        said += f", with {cost}" + (f" ({_tokens(judge)})" if judge["prompt_tokens"] else "")
    if not (both := judge["compared_with_rules"]):
        return f"{said}."
    differing = f"{judge['disagreements']:,}" if judge["disagreements"] else "none"
    return f"{said}. It disagreed with the rules on {differing} of the {counted(both, 'row')} that both read."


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
