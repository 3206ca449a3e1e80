"""What a report says, whatever its format: runs grouped by benchmark, and placed among published results."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from earmark.benchmarks.base import Benchmark, Evaluation
from earmark.errors import InputError
from earmark.evaluation.comparison import compare_evaluations, comparison_table
from earmark.reports.standings import placed
from earmark.views import Cell, Table, headline, interval_label, shown_score, standing


def overview(evaluations: Sequence[Evaluation]) -> Table:
    rows: list[list[Cell]] = []
    for run in evaluations:
        shown = shown_score(run.benchmark, run.result)
        label = run.benchmark.label + (f", {shown.name}" if shown.is_stand_in else "")
        figures: list[Cell] = [shown.score, interval_label(shown.ci95), shown.chance, shown.n]
        rows.append([label, run.name, *figures, standing(run.result) or "full"])
    return Table("Runs", ["Benchmark", "Model", "Score", "95% interval", "Chance", "Rows", "Coverage"], rows)


@dataclass
class Section:
    """The runs of one benchmark or track."""

    benchmark: Benchmark
    evaluations: list[Evaluation]

    @property
    def title(self) -> str:
        return (
            self.benchmark.label if len({e.benchmark.config for e in self.evaluations}) == 1 else self.benchmark.title
        )

    def published(self) -> list[Table]:
        return list(placed(self.benchmark, [e for e in self.evaluations if e.benchmark.leaderboards()]))

    def comparisons(self) -> Iterator[tuple[str, Table | None]]:
        """Each run against the first of its config: the verdict, or the reason that there is none."""
        firsts: dict[str, Evaluation] = {}
        for evaluation in self.evaluations:
            first = firsts.setdefault(evaluation.benchmark.config, evaluation)
            if first is not evaluation and None not in (first.result["score"], evaluation.result["score"]):
                try:
                    comparison = compare_evaluations(first, evaluation)
                except InputError as error:
                    yield str(error), None
                else:
                    yield comparison["verdict"], comparison_table(comparison)


def sections(evaluations: Sequence[Evaluation]) -> list[Section]:
    groups: dict[tuple[type, str | None], list[Evaluation]] = {}
    for evaluation in evaluations:
        groups.setdefault((type(evaluation.benchmark), evaluation.result.get("set_name")), []).append(evaluation)
    made = []
    for group in groups.values():
        ranked = next((e for e in group if e.benchmark.leaderboards()), group[0])
        made.append(Section(ranked.benchmark, [_with_its_pairs(evaluation, group) for evaluation in group]))
    return made


def _system(evaluation: Evaluation) -> str | None:
    """Files that name no model are taken to be one system's."""
    return evaluation.name if evaluation.result.get("model") else None


def _with_its_pairs(evaluation: Evaluation, group: Sequence[Evaluation]) -> Evaluation:
    """A run of the default config takes in the same model's runs of configs that pair with it."""
    same_model = [other for other in group if _system(other) == _system(evaluation)]
    configs = [other.benchmark.config for other in same_model]
    if evaluation.benchmark.config != evaluation.benchmark.configs[0] or not 1 < len(configs) == len(set(configs)):
        return evaluation
    try:
        combined = evaluation.benchmark.combine(same_model) or {}
    except InputError as error:
        combined = {"warnings": [*evaluation.result["warnings"], str(error)]}
        return replace(evaluation, result={**evaluation.result, **combined})
    return replace(evaluation, result={**combined, **evaluation.result})


def all_tables(evaluations: Sequence[Evaluation]) -> Iterator[Table]:
    yield overview(evaluations)
    for section in sections(evaluations):
        yield from section.published()
        yield from (replace(table, note=f"{verdict} {table.note}") for verdict, table in section.comparisons() if table)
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
