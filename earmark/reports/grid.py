"""A paper's table as data: systems by columns, each figure with its evidence and its caveats."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from typing import Any

from earmark.benchmarks.base import Benchmark, Evaluation
from earmark.benchmarks.base.paper import Column, Layout, is_yardstick
from earmark.stats.paired import value
from earmark.stats.resampling import clipped, cluster_codes, interval
from earmark.verdicts import Verdict
from earmark.core.display import shown_score

CAVEATS = {
    "sample": "Earmark's bundled sample, not the benchmark",
    "incomplete": "some rows failed or were never reached, and are left out",
    "partial": "only part of the benchmark",
    "altered": "not the standard setup",
}
_PLAIN = Layout("", ())


def caveats(result: Mapping[str, Any]) -> tuple[str, ...]:
    """Every reason why a result is not the benchmark's score. `views.standing` gives only the first."""
    is_short = any(text.startswith("Partial: ") for text in result["warnings"])  # the key is also set by failures
    holds = {
        "sample": result["sample"],
        "incomplete": result["failed"],
        "partial": result["partial"] and (is_short or result["missing"] or not (result["sample"] or result["failed"])),
        "altered": not result["setup"]["is_rankable"],
    }
    return tuple(name for name in CAVEATS if holds[name])


@dataclass(frozen=True)
class System:
    """A row. A published row and a run may share a name, and stay apart."""

    name: str
    kind: str = "run"  # or "published", or "yardstick"


@dataclass
class Figure:
    value: float
    column: Column
    run: Evaluation | None = None  # None for a published figure
    summary: Mapping[str, Any] = field(default_factory=dict)
    rank: str = ""  # "best", "level" (not significantly below the best), "untested", "apart" (not ranked), or nothing

    @property
    def caveats(self) -> tuple[str, ...]:
        return caveats(self.run.result) if self.run else ()

    @cached_property
    def evidence(self) -> list[Verdict]:
        """The verdicts behind the figure, if the column's statistic of them gives that very figure."""
        if not (self.run and self.column.statistic):
            return []
        verdicts = sorted(filter(self.column.rows, self.run.verdicts), key=lambda verdict: verdict.uid)
        found = value(self.column.statistic, verdicts) if verdicts else None
        return verdicts if found is not None and math.isclose(found, self.value, abs_tol=1e-6) else []

    @cached_property
    def ci95(self) -> Sequence[float] | None:
        if self.summary.get("ci95") or not (self.run and self.column.statistic and self.evidence):
            return self.summary.get("ci95")
        low, high = self.run.benchmark.scale if self.column.is_score else (0, math.inf)
        span = high - low if self.column.is_score else self.value
        if not low <= self.value <= high:  # an official formula may leave the scale
            low, high = -math.inf, math.inf
        return clipped(interval(self.column.statistic(self.evidence), cluster_codes(self.evidence), span), low, high)


def chance_of(figures: Iterable[Figure]) -> float | None:
    """That of the run with the fewest caveats, as a part of the data has a chance level of its own."""
    known = [figure for figure in figures if figure.summary.get("chance") is not None]
    return float(min(known, key=lambda figure: len(figure.caveats)).summary["chance"]) if known else None


@dataclass
class Series:
    """A column with its figures."""

    column: Column
    benchmark: Benchmark
    figures: dict[System, Figure]
    decimals: int
    measure: str

    def printed(self, number: float) -> str:
        return f"{number:.{self.decimals}f}"

    @property
    def heading(self) -> str:
        return f"{self.column.group}: {self.column.title}" if self.column.group else self.column.title


@dataclass
class Grid:
    title: str
    series: list[Series]
    names: Sequence[str]  # of the runs' rows, in order
    notes: list[str] = field(default_factory=list)

    @property
    def systems(self) -> list[System]:
        """Yardsticks, then published models, then the runs."""
        present = dict.fromkeys(system for series in self.series for system in series.figures)
        others = sorted((s for s in present if s.kind != "run"), key=lambda system: system.kind == "published")
        return [*others, *map(System, self.names)]

    def row(self, system: System) -> list[Figure | None]:
        return [series.figures.get(system) for series in self.series]


def by_benchmark(evaluations: Sequence[Evaluation]) -> list[dict[str, Evaluation]]:
    """For each benchmark and config, its runs by name."""
    groups: dict[str, dict[str, Evaluation]] = {}
    for run in evaluations:
        runs, name, number = groups.setdefault(run.benchmark.label, {}), run.name, 1
        while name in runs:
            name = f"{run.name} [{(number := number + 1)}]"
        runs[name] = run
    return list(groups.values())


def _figure(column: Column, run: Evaluation) -> Figure | None:
    found: Any = None
    if column.figure:
        found = column.figure(run.result)
    elif column.statistic and (verdicts := list(filter(column.rows, run.verdicts))):
        found = value(column.statistic, verdicts)
    summary = found if isinstance(found, Mapping) else {"score": found}
    return None if summary.get("score") is None else Figure(float(summary["score"]), column, run, summary)


def _series(column: Column, runs: Mapping[str, Evaluation], published: bool, layout: Layout = _PLAIN) -> Series:
    figures = {System(name): figure for name, run in runs.items() if (figure := _figure(column, run))}
    for name, number in column.published.items() if published else ():
        if number is not None:
            figures[System(name, "yardstick" if is_yardstick(name) else "published")] = Figure(number, column)
    benchmark = next(iter(runs.values())).benchmark
    return Series(
        column, benchmark, figures, column.decimals or layout.decimals, layout.measure or benchmark.score_name
    )


def _stand_ins(runs: Mapping[str, Evaluation]) -> list[Series]:
    """Where a score is absent, what the benchmark offers instead. It gets a column of its own."""
    benchmark = next(iter(runs.values())).benchmark
    statistic = benchmark.paper(benchmark, False).stand_in_statistic

    def figure(name: str, result: dict[str, Any]) -> dict[str, Any] | None:
        other = benchmark.stand_in(result)
        return asdict(other) if other and other.name == name else None

    shown = (shown_score(benchmark, run.result) for run in runs.values())
    names = dict.fromkeys(each.name for each in shown if each.is_stand_in)
    columns = (Column(name, partial(figure, name), statistic, _is_answered) for name in names)
    return [replace(_series(column, runs, False), measure="score") for column in columns]


def _is_answered(verdict: Verdict) -> bool:
    return verdict.status != "failed"


def _stand_in_note(series: Series) -> str:
    return f"Where {series.benchmark.label} has no score, the {series.column.title} stands in a column of its own."


def _no_rule(benchmark: Benchmark) -> str:
    return f"{benchmark.label} has no official rule, so its figures are Earmark's."


def overview_grid(evaluations: Sequence[Evaluation], is_official: bool, published: bool) -> Grid:
    """A column per benchmark and config."""
    groups = by_benchmark(evaluations)
    grid = Grid("Scores by benchmark", [], list(dict.fromkeys(name for runs in groups for name in runs)))
    measures: dict[str, list[str]] = {}
    for runs in groups:
        benchmark = next(iter(runs.values())).benchmark
        paper = benchmark.paper(benchmark, is_official)
        if (column := paper.beside_published() if published else paper.overall()) is None:
            column = benchmark.paper(benchmark, False).overall() or Column("")
            grid.notes.append(_no_rule(benchmark))
        series = _series(replace(column, title=benchmark.label, group="", is_total=False), runs, published)
        others = _stand_ins(runs)
        if series.figures or not others:
            grid.series.append(series)
            has_own_measure = benchmark.score_name != benchmark.for_config(None).score_name
            name = benchmark.label if has_own_measure else benchmark.title or benchmark.name
            measures.setdefault(measure(benchmark), []).append(name)
        for other in others:
            grid.notes.append(_stand_in_note(other))
            grid.series.append(
                replace(other, column=replace(other.column, title=f"{benchmark.label}, {other.heading}"))
            )
    said = "; ".join(f"{', '.join(dict.fromkeys(names))}: {name}" for name, names in measures.items())
    grid.notes[:0] = [f"{said}."] if said else []
    return grid


def measure(benchmark: Benchmark) -> str:
    low, high = benchmark.scale
    scale = f"from {low:g} to {high:g}"
    return benchmark.score_name if scale in benchmark.score_name else f"{benchmark.score_name}, {scale}"


def own_grids(evaluations: Sequence[Evaluation], is_official: bool, published: bool) -> Iterator[Grid]:
    """Each benchmark in the layout of its own paper."""
    for runs in by_benchmark(evaluations):
        benchmark = next(iter(runs.values())).benchmark
        tasks = list(dict.fromkeys(task for run in runs.values() for task in run.result.get("by_task", ())))
        layouts, notes = benchmark.paper(benchmark, is_official).layouts(tasks), []
        if not layouts:
            layouts, notes = benchmark.paper(benchmark, False).layouts(tasks), [_no_rule(benchmark)]
        for layout in layouts:
            series = [_series(column, runs, published, layout) for column in layout.columns]
            own = [layout.note or f"Measure: {measure(benchmark)}.", *notes]
            for other in _stand_ins(runs):
                series.append(replace(other, column=replace(other.column, is_total=True)))
                own.append(_stand_in_note(other))
            has_run = any(system.kind == "run" for each in series for system in each.figures)
            if has_run or len(layouts) == 1:  # a run of one language has nothing for the other's table
                yield Grid(layout.title, series, list(runs), own)
