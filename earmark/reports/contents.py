"""What a report says, whatever its format: runs grouped by benchmark, and placed among published results."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from earmark.benchmarks.base import Benchmark, Evaluation
from earmark.evaluation.comparison import comparison_table, left_out_warnings
from earmark.reports.diagnoses import diagnoses_among
from earmark.reports.grid import caveats
from earmark.reports.pairs import Pair, pair_tests
from earmark.reports.robustness import Robustness, robustness_of
from earmark.reports.standings import placed
from earmark.reports.trends import Trend, trends_of
from earmark.results import Figures
from earmark.core.display import Cell, Intervals, Table, headline, interval_label, score_of, shown_score, standing


def overview(evaluations: Sequence[Evaluation]) -> Table:
    rows: list[list[Cell]] = []
    for run in evaluations:
        shown = shown_score(run.benchmark, run.result)
        label = run.benchmark.label + (f", {shown.name}" if shown.is_stand_in else "")
        figures: list[Cell] = [shown.score, interval_label(shown.ci95), shown.chance, shown.n]
        rows.append([label, run.name, *figures, ", ".join(caveats(run.result)) or standing(run.result) or "full"])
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

    def few_rows(self, run: Evaluation) -> int | None:
        """How many rows its figure is on, if another run's is on more."""
        own = shown_score(run.benchmark, run.result)
        others = (shown_score(each.benchmark, each.result) for each in self.runs)
        return own.n if own.score is not None and any(each.n > own.n for each in others) else None

    @cached_property
    def trends(self) -> list[Trend]:
        return list(trends_of(self.runs))

    def tasks(self) -> Table:
        return self._side_by_side("Task", [task_summaries(run) for run in self.runs])

    def breakdowns(self) -> list[Table]:
        """The benchmark's other breakdowns. Those of a single run are among its own tables."""
        titles = self.runs[0].benchmark.breakdowns if len(self.runs) > 1 else {}
        found = {title: [run.result.get(key) or {} for run in self.runs] for key, title in titles.items()}
        found.pop(titles.get("by_task", ""), None)
        return [self._side_by_side(title, summaries) for title, summaries in found.items() if any(summaries)]

    def _side_by_side(self, title: str, summaries: Sequence[Figures]) -> Table:
        rows: list[list[Cell]] = []
        for name in dict.fromkeys(name for own in summaries for name in own):
            present = sorted((own[name] for own in summaries if name in own), key=lambda summary: summary["n"])
            most = present[-1]["n"]
            fewest = next((summary["n"] for summary in present if summary["n"]), most)
            count = most if fewest == most else f"{fewest:,} to {most:,}"
            rows.append([name, *(score_of(own, name) for own in summaries), present[-1]["chance"], count])
        note = "Where Rows is a range, the runs were scored on different rows, and Chance is that of the most."
        columns = [title, *map(self.name_of, self.runs), "Chance", "Rows"]
        has_ranges = any(isinstance(row[-1], str) for row in rows)
        return Table(f"{self.label} by {title.lower()}", columns, rows, note * has_ranges)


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

    def name_of(self, run: Evaluation) -> str:
        """With its config, if the runs differ in that."""
        return run.name + f" [{run.benchmark.config}]" * (len(self.configs) > 1)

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
            test = pair.a.benchmark.label if pair.a.benchmark.config == pair.b.benchmark.config else section.title
            yield replace(table, title=f"{test}: {table.title}", note=" ".join(said))
    refused: list[list[Cell]] = [
        [section.name_of(pair.a), section.name_of(pair.b), pair.refusal] for pair in section.pairs if pair.refusal
    ]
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
        for config in (config for config in section.configs if len(config.runs) > 1):
            yield from (table for table in (config.tasks(), *config.breakdowns()) if table.rows)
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
