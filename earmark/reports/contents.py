"""What a report says, whatever its format: runs grouped by benchmark, and placed among published results."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from earmark.benchmarks.base import Benchmark, Evaluation
from earmark.evaluation.comparison import comparison_table, left_out_warnings
from earmark.reports.diagnoses import diagnoses_among
from earmark.reports.pairs import Pair, pair_tests
from earmark.reports.robustness import Robustness, robustness_of
from earmark.reports.standings import placed
from earmark.reports.trends import Trend, trends_of
from earmark.results import Figures
from earmark.views import Cell, Intervals, Table, headline, interval_label, score_of, shown_score, standing


def overview(evaluations: Sequence[Evaluation]) -> Table:
    rows: list[list[Cell]] = []
    for run in evaluations:
        shown = shown_score(run.benchmark, run.result)
        label = run.benchmark.label + (f", {shown.name}" if shown.is_stand_in else "")
        figures: list[Cell] = [shown.score, interval_label(shown.ci95), shown.chance, shown.n]
        rows.append([label, run.name, *figures, standing(run.result) or "full"])
    return Table("Runs", ["Benchmark", "Model", "Score", "95% interval", "Chance", "Rows", "Coverage"], rows)


def task_summaries(run: Evaluation) -> Figures:
    """By each task's label, the figure that `shown_score` gives for the whole run."""
    if run.result["score"] is None and run.benchmark.by_stand_in(run):
        charts = run.benchmark.charts(run.result, run.verdicts)
        return next((dict(chart.summaries) for chart in charts if isinstance(chart, Intervals)), {})
    return {run.benchmark.task_label(task): summary for task, summary in run.result.get("by_task", {}).items()}


@dataclass
class Config:
    """The runs of one config of a benchmark, which sat the same test."""

    runs: list[Evaluation]

    @property
    def label(self) -> str:
        return self.runs[0].benchmark.label

    @cached_property
    def measures(self) -> list[str]:
        """What the runs' figures are: the benchmark's score, or what stands in for it."""
        return list(dict.fromkeys(shown_score(run.benchmark, run.result).name for run in self.runs))

    def name_of(self, run: Evaluation) -> str:
        """With what its figure is, if the runs differ in that."""
        return f"{run.name}, {shown_score(run.benchmark, run.result).name}" if len(self.measures) > 1 else run.name

    @cached_property
    def trends(self) -> list[Trend]:
        return list(trends_of(self.runs))

    def tasks(self) -> Table:
        summaries = [task_summaries(run) for run in self.runs]
        rows: list[list[Cell]] = []
        for task in dict.fromkeys(task for own in summaries for task in own):
            fullest = max((own[task] for own in summaries if task in own), key=lambda summary: summary["n"])
            rows.append([task, *(score_of(own, task) for own in summaries), fullest["chance"], fullest["n"]])
        note = "Chance and Rows are those of the run with the most rows in the task." * (len(self.runs) > 1)
        return Table(f"{self.label} by task", ["Task", *map(self.name_of, self.runs), "Chance", "Rows"], rows, note)


@dataclass
class Section:
    """The runs of one benchmark or track."""

    benchmark: Benchmark
    evaluations: list[Evaluation]
    most_pairs: int | None = None

    @property
    def title(self) -> str:
        return self.benchmark.label if len(self.configs) == 1 else self.benchmark.title or self.benchmark.name

    @cached_property
    def configs(self) -> list[Config]:
        groups: dict[str, list[Evaluation]] = {}
        for run in sorted(self.evaluations, key=lambda run: run.benchmark.configs.index(run.benchmark.config)):
            groups.setdefault(run.benchmark.config, []).append(run)
        return list(map(Config, groups.values()))

    @cached_property
    def pairs(self) -> list[Pair]:
        return pair_tests(self.evaluations, self.most_pairs)

    @property
    def possible_pairs(self) -> int:
        return len(self.evaluations) * (len(self.evaluations) - 1) // 2

    @cached_property
    def robustness(self) -> list[Robustness]:
        return list(robustness_of(self.evaluations))

    def published(self) -> list[Table]:
        return list(placed(self.benchmark, [e for e in self.evaluations if e.benchmark.leaderboards()]))


def sections(evaluations: Sequence[Evaluation], most_pairs: int | None = None) -> list[Section]:
    groups: dict[tuple[type, str | None], list[Evaluation]] = {}
    names = list(dict.fromkeys(run.benchmark.name for run in evaluations))
    for evaluation in sorted(evaluations, key=lambda run: names.index(run.benchmark.name)):  # tracks stay together
        groups.setdefault((type(evaluation.benchmark), evaluation.result.get("set_name")), []).append(evaluation)
    return [
        Section(next((e for e in group if e.benchmark.leaderboards()), group[0]).benchmark, group, most_pairs)
        for group in groups.values()
    ]


def _comparisons(section: Section) -> Iterator[Table]:
    for pair in section.pairs:
        if pair.comparison:
            table = comparison_table(pair.comparison, section.benchmark.task_label)
            said = [pair.comparison["verdict"], *pair.warnings, *left_out_warnings(pair.a, pair.b), table.note]
            yield replace(table, title=f"{section.title}: {table.title}", note=" ".join(said))
    refused: list[list[Cell]] = [[pair.a.name, pair.b.name, pair.refusal] for pair in section.pairs if pair.refusal]
    if untested := section.possible_pairs - len(section.pairs):
        refused.append([f"{untested:,} more", None, f"Left out to save time. Add --pairs {section.possible_pairs}."])
    if refused:
        yield Table(f"{section.title}: pairs that are not compared", ["A", "B", "Why"], refused)


def _robustness(found: Robustness) -> Iterator[Table]:
    if found.refusal:
        yield Table(found.title, ["Not measured"], [[found.refusal]])
    for table in found.tables:
        yield replace(table, title=f"{found.title}: {table.title}", note=f"{found.pairing} {table.note}")


def all_tables(evaluations: Sequence[Evaluation], most_pairs: int | None = None) -> Iterator[Table]:
    yield overview(evaluations)
    yield from (table for diagnosis in diagnoses_among(evaluations) for table in diagnosis.all_tables())
    for section in sections(evaluations, most_pairs):
        yield from section.published()
        yield from _comparisons(section)
        yield from (table for found in section.robustness for table in _robustness(found))
        yield from (trend.table() for config in section.configs for trend in config.trends)
        for run in section.evaluations:
            lines = headline(run.benchmark, run.result)
            prefix = f"{lines['Benchmark']}, {run.name}"
            yield Table(
                prefix,
                ["Item", "Value"],
                [list(line) for line in lines.items()],
                " ".join(run.result["warnings"]),
            )
            yield from (replace(table, title=f"{prefix}: {table.title}") for table in run.benchmark.tables(run.result))
