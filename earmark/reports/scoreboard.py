"""The report's first table: models by benchmarks, with the figures and marks of `earmark table`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from earmark.benchmarks.base import Evaluation
from earmark.evaluation.result import SUSPICIOUS_UNREAD
from earmark.reports.best import mark_best
from earmark.reports.contents import Section
from earmark.reports.grid import CAVEATS, Figure, System, by_benchmark, caveats, chance_of, overview_grid

# A result's warnings that begin so say only what its caveats do.
_TOLD_BY_CAVEATS = ("This is Earmark's bundled sample", "This is the text-only", "The setup is altered", "Partial: ")


@dataclass
class Entry:
    """A cell: a run, with its figure if it has one."""

    run: Evaluation
    figure: Figure | None
    marks: list[str]  # the caveats that are not said of its whole row
    few_rows: int | None  # its count of rows, if another run of its column has more

    @property
    def alarm(self) -> str:
        return alarm(self.run)


@dataclass
class Line:
    name: str
    marks: list[str]
    entries: list[Entry | None]


@dataclass
class Heading:
    measure: str  # what stands in for the benchmark's score, if anything does
    run: Evaluation  # any of its column
    chance: float | None


@dataclass
class Scoreboard:
    headings: list[Heading]
    lines: list[Line]
    marks: list[str]  # the caveats of every run
    notes: list[str]


def further_warnings(run: Evaluation) -> list[str]:
    return [text for text in run.result["warnings"] if not text.startswith(_TOLD_BY_CAVEATS)]


def alarm(run: Evaluation) -> str:
    """A run's warnings in two words; empty if it has none beyond its caveats."""
    if not (count := len(further_warnings(run))):
        return ""
    unread, rows = run.result["unread"], run.result["n"]
    if rows and unread > SUSPICIOUS_UNREAD * rows:
        return f"{unread / rows:.0%} unread"
    return "warning" if count == 1 else f"{count} warnings"


def _shared(runs: Sequence[Evaluation]) -> list[str]:
    return [mark for mark in CAVEATS if all(mark in caveats(run.result) for run in runs)]


def scoreboard(sections: Sequence[Section]) -> Scoreboard:
    """Runs that are paired as one model's share a row, even if their files' names differ."""
    families = [found for section in sections for found in section.robustness if not found.refusal]
    names = {id(run): found.name for found in families for run in found.runs}
    runs = [run for section in sections for config in section.configs for run in config.runs]
    few_rows = {id(run): each.few_rows(run) for section in sections for each in section.configs for run in each.runs}
    renamed = [replace(run, name=names.get(id(run), run.name)) for run in runs]
    original = {id(copy): run for copy, run in zip(renamed, runs, strict=True)}
    grid = overview_grid(renamed, False, False)
    columns = {next(iter(group.values())).benchmark.label: group for group in by_benchmark(renamed)}
    for series in grid.series:
        mark_best(series)
        if len(ranked := [figure for figure in series.figures.values() if figure.rank != "apart"]) == 1:
            ranked[0].rank = ""  # it beat nothing, and in bold would seem to have
    everywhere, lines = _shared(runs), []
    for name in grid.names:
        own = _shared([group[name] for group in columns.values() if name in group])
        figures = grid.row(System(name))
        shown = {id(figure.run) for figure in figures if figure}
        entries: list[Entry | None] = []
        for series, figure in zip(grid.series, figures, strict=True):
            run = columns[series.benchmark.label].get(name)
            if run is None or (not figure and id(run) in shown):
                entries.append(None)
                continue
            shown.add(id(run))
            marks = [mark for mark in caveats(run.result) if mark not in own]
            entries.append(Entry(original[id(run)], figure, marks, few_rows[id(original[id(run)])]))
        lines.append(Line(name, [mark for mark in own if mark not in everywhere], entries))
    headings = [
        Heading(
            s.heading.removeprefix(s.benchmark.label).lstrip(", "),
            original[id(next(iter(columns[s.benchmark.label].values())))],
            chance_of(s.figures.values()),
        )
        for s in grid.series
    ]
    used = {mark for run in runs for mark in caveats(run.result)} - set(everywhere)
    told = [f"{mark.capitalize()}: {text}." for mark, text in CAVEATS.items() if mark in used]
    return Scoreboard(headings, lines, everywhere, [*grid.notes, *told])
