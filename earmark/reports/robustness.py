"""One model's runs of configs that its benchmark pairs, such as a plain prompt and one with a false hint."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from earmark.core import marks
from earmark.core.display import Chart, Dots, Table
from earmark.core.result import Result
from earmark.errors import InputError


@dataclass
class Robustness:
    """What pairing the runs shows beyond the first one's own charts and tables, or why they cannot be paired."""

    runs: list[Result]
    charts: list[Chart] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    refusal: str = ""

    @property
    def marks(self) -> list[marks.Mark]:
        return [mark for run in self.runs for mark in run.marks]

    @property
    def name(self) -> str:
        return marks.beside(self.runs[0].name, self.marks)

    @property
    def title(self) -> str:
        return f"Robustness of {self.name}"

    @property
    def pairing(self) -> str:
        first, *others = (f"{run.name} ({run['config']})" for run in self.runs)
        return f"This pairs {first} with {' and '.join(others)}. {marks.legend(self.marks)}".rstrip()


def _families(runs: Sequence[Result]) -> Iterator[list[Result]]:
    """Runs of one model, or lacking a model of one name, under the same changes. Names then part a config's runs."""
    families: dict[object, list[Result]] = {}
    for run in runs:
        families.setdefault((run.get("model"), run.get("model") or run.name, *run["setup"]["altered"]), []).append(run)
    for family in families.values():
        if len({run["config"] for run in family}) == len(family):
            yield family
        else:
            names = dict.fromkeys(run.name for run in family)
            yield from ([run for run in family if run.name == name] for name in names)


def robustness_of(runs: Sequence[Result], plain_config: str) -> Iterator[Robustness]:
    """`runs` are of one benchmark, in the order of its configs."""
    across, display = runs[0].benchmark.across_configs, runs[0].benchmark.display
    for family in _families(runs):
        verdicts, first = {run["config"]: run.verdicts for run in family}, family[0]
        if across is None or list(verdicts) == [plain_config]:
            continue
        if len(verdicts) < len(family):
            yield Robustness(family, refusal="Several of these runs are of one config, so it is unclear which to pair.")
            continue
        try:
            combined = first.changed(**across(verdicts))
        except InputError as error:
            rule = " Runs are paired if they have the same model or, lacking one, the same name."
            yield Robustness(family, refusal=error.cause if plain_config in verdicts else error.cause + rule)
            continue
        own = {*(chart.title for chart in display.charts(first, ())), *(each.title for each in display.tables(first))}
        charts = [chart for chart in display.charts(combined, ()) if chart.title not in own]
        yield Robustness(family, charts, [table for table in display.tables(combined) if table.title not in own])


def side_by_side(models: Sequence[Robustness]) -> Dots | None:
    """The first line of each model's chart, which is over all its tasks. One model needs no such summary."""
    firsts = [
        (found.name, next(iter(chart.scores.values())))
        for found in models
        for chart in found.charts[:1]
        if isinstance(chart, Dots)
    ]
    names = [name for name, _ in firsts]
    scores = {f"{name} [{n}]" if names.count(name) > 1 else name: line for n, (name, line) in enumerate(firsts, 1)}
    return Dots("Each model on all tasks, on the rows that all of its runs answered", scores) if names[1:] else None
