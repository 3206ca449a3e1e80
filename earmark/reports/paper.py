"""`earmark table`: runs as the tables of a paper."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from earmark.benchmarks.base import Evaluation
from earmark.errors import InputError, Message, SettingError, name_some, warn
from earmark.evaluation.returned import raise_warnings
from earmark.evaluation.sources import PathLike, as_paths, evaluate_paths
from earmark.reports.best import mark_best
from earmark.reports.escaping import WIDE_TEXT
from earmark.reports.grid import Grid, Series, by_benchmark, overview_grid, own_grids
from earmark.reports.methods import write_methods
from earmark.reports.outputs import ending, outcome, refuse_overwriting
from earmark.reports.signatures import differences, signature_warnings
from earmark.reports.systems import new_names, renamed
from earmark.reports.typeset import FORMATS, Style, as_table
from earmark.settings import group, number, path, setting, switch, take, text
from earmark.support.storage import write_bytes
from earmark.core.display import Table


def names(value: Any) -> tuple[str, ...]:
    listed = value.split(",") if isinstance(value, str) else value
    if not isinstance(listed, (list, tuple)) or not listed or not all(isinstance(n, str) and n.strip() for n in listed):
        raise ValueError("names, separated by commas")
    return tuple(name.strip() for name in listed)


def _label(value: Any) -> str:
    if not (isinstance(value, str) and re.fullmatch(r"[\w:./-]+", value, re.ASCII)):
        raise ValueError("a label of letters, digits and : . / _ -")
    return value


@dataclass(frozen=True)
class Choice:
    """Which figures a table or a plot shows."""

    layout: str | None = setting(
        None, "overview: a column per benchmark; paper: each benchmark's own columns", choices=("overview", "paper")
    )
    score: str | None = setting(
        None, "by whose rule (default: earmark, or official with --published)", choices=("earmark", "official")
    )
    only: tuple[str, ...] = setting((), "keep these columns, benchmarks or groups, in this order", names, "A,B")
    published: bool = setting(False, "add the published rows", switch)
    published_rows: tuple[str, ...] = setting((), "add only these published rows", names, "A,B")
    rename: tuple[tuple[str, str], ...] = setting(
        (), "call a row otherwise; repeat it for others", new_names, "OLD=NEW", is_repeated=True
    )

    def __post_init__(self) -> None:
        if self.has_published and self.score == "earmark":
            raise SettingError("Published rows follow the authors' rules, so they need `--score official`.")

    @property
    def has_published(self) -> bool:
        return self.published or bool(self.published_rows)

    @property
    def is_official(self) -> bool:
        return self.score == "official" or self.has_published


@dataclass(frozen=True)
class TableSettings:
    choice: Choice = group(Choice)
    decimals: int | None = setting(
        None, "digits after the point", number("a whole number from 0 to 9", int, lambda n: 0 <= n <= 9), "N"
    )
    intervals: bool = setting(False, "show 95% intervals", switch)
    caption: str | None = setting(None, "the table's caption", text, "TEXT")
    label: str | None = setting(None, "the table's LaTeX label", _label, "NAME")
    methods: Path | None = setting(None, "also write how the figures were made, as Markdown", path, "FILE")

    def check(self, out: Path) -> None:
        suffix = ending(out, FORMATS)
        if (self.label and suffix != ".tex") or (self.caption and suffix == ".csv"):
            raise InputError(
                f"A {suffix} file has no {'label' if self.label else 'caption'}.", remedy="Leave that option out."
            )
        if self.methods and ending(self.methods, [".md"]) and self.methods.resolve() == out.resolve():
            raise SettingError("--methods and --out name the same file.", remedy="Give each its own.")


def _key(name: str) -> str:
    return "".join(re.findall(r"[^\W_]+", name.casefold()))


def _answers_to(series: Series, name: str) -> bool:
    column, benchmark = series.column, series.benchmark
    return _key(name) in map(_key, (series.heading, column.title, column.group, benchmark.name, benchmark.label))


def _narrowed(grids: list[Grid], choice: Choice) -> list[Grid]:
    every = [series for grid in grids for series in grid.series]
    if unknown := [name for name in choice.only if not any(_answers_to(series, name) for series in every)]:
        known = name_some(dict.fromkeys(series.heading for series in every), 40)
        raise InputError(f"There is no column {name_some(unknown)}.", remedy=f"Choose from: {known}.")
    for grid in grids if choice.only else ():
        grid.series = list({id(s): s for name in choice.only for s in grid.series if _answers_to(s, name)}.values())
    every = [series for grid in grids for series in grid.series]
    quoted = dict.fromkeys(system.name for s in every for system in s.figures if system.kind != "run")
    listed = {name: {_key(name), _key(name.partition(" (")[0])} for name in quoted}
    if unknown := [name for name in choice.published_rows if not any(_key(name) in keys for keys in listed.values())]:
        raise InputError(
            f"There is no published row {name_some(unknown)}.", remedy=f"Choose from: {name_some(listed, 60)}."
        )
    if choice.has_published and not listed:
        raise InputError(
            "These columns have no published figures.", remedy="Leave out --published, or try `--layout paper`."
        )
    wanted = set(map(_key, choice.published_rows))
    for series in every if wanted else ():
        series.figures = {s: f for s, f in series.figures.items() if s.kind == "run" or listed[s.name] & wanted}
    return [grid for grid in grids if grid.series]


def shown_in(grids: Sequence[Grid], evaluations: Sequence[Evaluation]) -> list[Evaluation]:
    """The runs of the benchmarks that `only` has left in. One such as HPSU's brings all its configs."""
    names = {series.benchmark.name for grid in grids for series in grid.series}
    return [run for run in evaluations if run.benchmark.name in names]


def _dropped(runs: Iterable[Evaluation]) -> list[str]:
    """A figure by the authors' rule can rest on a few of the replies, which a table's reader must be told."""
    officials = ((run, run.result["official"] or {}) for run in runs)
    counts = [
        f"{run.name}, {own['dropped']:,} of {own['dropped'] + own['n']:,} on {run.benchmark.label}"
        for run, own in officials
        if own.get("dropped") and "n" in own
    ]
    return [f"The authors' rule leaves out the replies that it cannot read ({'; '.join(counts)})."] * bool(counts)


def grids_of(evaluations: Sequence[Evaluation], choice: Choice) -> list[Grid]:
    if not evaluations:
        raise InputError("There are no runs to show.")
    how = (evaluations, choice.is_official, choice.has_published)
    grids = _narrowed(list(own_grids(*how)) if choice.layout == "paper" else [overview_grid(*how)], choice)
    for grid in grids:
        grid.notes += ["Runs are scored by the authors' rules."] * choice.is_official
        labels = {series.benchmark.label for series in grid.series}
        shown = by_benchmark([run for run in evaluations if run.benchmark.label in labels])
        grid.notes += _dropped(run for runs in shown for run in runs.values()) if choice.is_official else []
        if parts := dict.fromkeys(part for runs in shown for each in differences(runs).values() for part in each):
            grid.notes.append(f"The runs' signatures differ (in {', '.join(parts)}).")
        quoted = [series for series in grid.series if any(system.kind != "run" for system in series.figures)]
        prefix = "{0.benchmark.label}: " if len(labels) > 1 else ""
        grid.notes += dict.fromkeys(prefix.format(series) + series.column.source.replace("`", "") for series in quoted)
    return grids


def _write(evaluations: Sequence[Evaluation], out: Path, settings: TableSettings) -> tuple[list[Evaluation], list[str]]:
    """Returns the runs that the table shows, and its warnings."""
    evaluations = renamed(evaluations, settings.choice.rename)
    suffix, grids = out.suffix.lower(), grids_of(evaluations, settings.choice)
    evaluations = shown_in(grids, evaluations)
    for grid in grids:
        if settings.caption:
            grid.title = f"{grid.title}: {settings.caption}" if len(grids) > 1 else settings.caption
        for series in grid.series:
            series.decimals = series.decimals if settings.decimals is None else settings.decimals
            if suffix != ".csv":
                mark_best(series)
    content = FORMATS[suffix](grids, Style(settings.intervals, settings.decimals, settings.label))
    write_bytes(out, content)
    if settings.methods:
        write_methods(evaluations, settings.methods, settings.choice.is_official)
    warnings = list(signature_warnings(evaluations))
    if suffix == ".tex" and WIDE_TEXT.encode() in content:
        warnings.append(
            Message(
                f"{out.name} has letters that pdfLaTeX prints as code points.",
                "Use LuaLaTeX, XeLaTeX or another --name.",
            )
        )
    return evaluations, warnings


def write_table(evaluations: Sequence[Evaluation], out: Path, **settings: Any) -> None:
    """The name's ending chooses the format. `settings` are those of `TableSettings`."""
    parsed = take(TableSettings, settings)
    if settings:
        raise SettingError(f"A table does not take {name_some(settings)}.")
    parsed.check(out)
    for warning in _write(evaluations, out, parsed)[1]:
        warn(warning)


def summary_table(evaluations: Sequence[Evaluation]) -> Table:
    """A row per model and a column per benchmark, for the terminal."""
    return as_table(grids_of(evaluations, Choice())[0], Style())


def table_of(runs: Sequence[Path], out: Path, **given: Any) -> dict[str, Any]:
    """`earmark table`. Returns the `warnings` and the count of `failed` rows."""
    settings = take(TableSettings, given)
    settings.check(out)
    refuse_overwriting(runs, out)
    return outcome(*_write(evaluate_paths(runs, **given), out, settings))


def table(runs: PathLike | Sequence[PathLike], out: PathLike, **settings: Any) -> Path:
    """Write runs as a paper's table, in LaTeX, Markdown or CSV."""
    raise_warnings(table_of(as_paths(runs), Path(out).expanduser(), **settings))
    return Path(out).expanduser()
