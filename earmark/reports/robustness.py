"""One model's runs of configs that its benchmark pairs, such as a plain prompt and one with a false hint."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from earmark.benchmarks.base import Evaluation
from earmark.errors import InputError
from earmark.evaluation.authors import author_name, author_of
from earmark.core.display import Chart, Dots, Table


@dataclass
class Robustness:
    """What pairing the runs shows beyond the first one's own charts and tables, or why they cannot be paired."""

    name: str
    runs: list[Evaluation]
    charts: list[Chart] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    refusal: str = ""

    @property
    def title(self) -> str:
        return f"Robustness of {self.name}"

    @property
    def pairing(self) -> str:
        first, *others = (f"{run.name} ({run.benchmark.config})" for run in self.runs)
        return f"This pairs {first} with {' and '.join(others)}."


def robustness_of(runs: Sequence[Evaluation]) -> Iterator[Robustness]:
    """`runs` are of one benchmark."""
    families: dict[object, list[Evaluation]] = {}
    for run in sorted(runs, key=lambda run: run.benchmark.configs.index(run.benchmark.config)):
        families.setdefault(author_of(run), []).append(run)
    for family in families.values():
        first, configs = family[0], [run.benchmark.config for run in family]
        if set(configs) == {first.benchmark.configs[0]}:
            continue
        made = Robustness(author_name(first), family)
        try:
            combined = first.benchmark.combine(family)
        except InputError as error:
            made.refusal = error.cause
            if first.benchmark.configs[0] not in configs:
                made.refusal += (
                    f" None here is of the same model as {first.name}. Runs are paired if they have the same model and "
                    f"name, and files if they lie together and are named as NAME_{first.benchmark.configs[0]} and "
                    f"NAME_{configs[0]}."
                )
            yield made
            continue
        if combined is None:
            return
        if len(set(configs)) < len(configs):
            made.refusal = "Several of these runs are of one config, so it is unclear which to pair."
        else:
            benchmark = first.benchmark
            plain = {view.title for view in (*benchmark.charts(first.result, ()), *benchmark.tables(first.result))}
            made.charts = [chart for chart in benchmark.charts(combined, ()) if chart.title not in plain]
            made.tables = [table for table in benchmark.tables(combined) if table.title not in plain]
        yield made


def side_by_side(models: Sequence[Robustness]) -> Dots | None:
    """The first line of each model's chart, which is over all its tasks. One model needs no such summary."""
    firsts = [
        (found.name, next(iter(chart.scores.values())))
        for found in models
        for chart in found.charts[:1]
        if isinstance(chart, Dots)
    ]
    names = [name for name, _ in firsts]
    scores = {name + f" [{n}]" * (names.count(name) > 1): line for n, (name, line) in enumerate(firsts, 1)}
    return Dots("Each model on all tasks, on the rows that all of its runs answered", scores) if names[1:] else None
