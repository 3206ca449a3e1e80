"""`earmark table`: runs as the tables of a paper."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta

from earmark.core import marks
from earmark.core.display import Cell, Score, Table
from earmark.core.result import Result
from earmark.errors import InputError, SettingError, warn, warned
from earmark.evaluation.results import Inputs, open_results
from earmark.evaluation.score import PathLike, Paths, as_paths
from earmark.reports.escaping import WIDE_TEXT, one_line
from earmark.reports.figure_choice import Choice, grids_of, runs_in
from earmark.reports.grid import Figure, Grid, marks_of, measures_note, own_marks, rank, shared_marks
from earmark.reports.methods import write_methods
from earmark.reports.outputs import destination, ending, outcome
from earmark.reports.signatures import signature_warnings
from earmark.reports.tables import FORMATS, as_latex, as_markdown
from earmark.scoring.statistics import SIGNIFICANCE
from earmark.settings import Text, group, parse, refuse_unknown, setting
from earmark.support.own_files import refuse_foreign, write_output
from earmark.support.sheets import csv_bytes

_PARTS = {"yardstick": "Published reference points", "published": "Published models", "run": "Our runs"}


@dataclass(frozen=True)
class TableSettings:
    choice: Choice = group(Choice)
    decimals: Annotated[int, Meta(ge=0, le=9)] | None = setting(None, "digits after the point", "N")
    intervals: bool = setting(False, "show 95% intervals")
    caption: Text | None = setting(None, "the table's caption", "TEXT")
    label: Annotated[str, Meta(pattern=r"^[A-Za-z0-9:./_-]+\Z")] | None = setting(
        None, "the table's LaTeX label", "NAME"
    )
    methods: Path | None = setting(None, "also write the signatures, commands and BibTeX, as Markdown", "FILE")

    def check(self, out: Path) -> None:
        suffix = ending(out, FORMATS)
        if (self.label and suffix != ".tex") or (self.caption and suffix == ".csv"):
            raise InputError(
                f"A {suffix} file has no {'label' if self.label else 'caption'}.", remedy="Leave that option out."
            )
        if self.methods and ending(self.methods, [".md"]) and self.methods.resolve() == out.resolve():
            raise SettingError("--methods and --out name the same file.", remedy="Give each its own.")
        refuse_foreign(self.methods)


def table(runs: Paths, out: PathLike, **settings: Any) -> Path:
    """Write runs as a paper's table, in LaTeX, Markdown or CSV."""
    warned(table_of(runs, out, **settings))
    return Path(out).expanduser()


def table_of(runs: Paths, out: PathLike, **given: Any) -> dict[str, Any]:
    """`earmark table`. Returns the `warnings` and the count of `failed` rows."""
    refuse_unknown(given, "table", TableSettings, Inputs)
    paths, settings = as_paths(runs), parse(TableSettings, given)
    file = destination(out, paths)
    settings.check(file)
    return outcome(*_write(open_results(paths, given), file, settings))


def write_table(results: Sequence[Result], out: Path, **given: Any) -> None:
    """The name's ending chooses the format. `given` are the settings of `TableSettings`."""
    refuse_unknown(given, "table", TableSettings)
    settings = parse(TableSettings, given)
    settings.check(out)
    for warning in _write(results, out, settings)[1]:
        warn(warning)


def summary_table(results: Sequence[Result]) -> Table:
    """A row per model and a column per benchmark, for the terminal."""
    return _as_table(grids_of(results, Choice())[0], TableSettings())


def _write(results: Sequence[Result], out: Path, settings: TableSettings) -> tuple[list[Result], list[str]]:
    """Returns the runs that the table shows, and its warnings."""
    suffix, grids = out.suffix.lower(), grids_of(results, settings.choice)
    content = _as_csv(grids, settings) if suffix == ".csv" else _ranked(grids, settings, is_latex=suffix == ".tex")
    write_output(out, content)
    shown = runs_in(grids)
    if settings.methods:
        write_methods(shown, settings.methods)
    warnings = signature_warnings(shown)
    if suffix == ".tex" and WIDE_TEXT.encode() in content:
        warnings.append(
            f"{out.name} has letters that pdfLaTeX prints as code points. Use LuaLaTeX, XeLaTeX or --rename."
        )
    return shown, warnings


def _ranked(grids: Sequence[Grid], settings: TableSettings, is_latex: bool) -> bytes:
    """As LaTeX or Markdown, with the best figures set off."""
    tables = []
    for grid in grids:
        for series in grid.series:
            if settings.decimals is not None:
                series.column = replace(series.column, decimals=settings.decimals)
            rank(series)
        tables.append(_as_table(grid, settings, is_latex))
        if settings.caption:
            tables[-1].title = f"{grid.title}: {settings.caption}" if len(grids) > 1 else settings.caption
    return as_latex(tables, settings.label) if is_latex else as_markdown(tables)


def _as_table(grid: Grid, settings: TableSettings, is_latex: bool = False) -> Table:
    rows: list[list[Cell]] = []
    parts: dict[str, int] = {}
    for system in grid.systems:
        figures = grid.row(system)
        shared = shared_marks(figures)
        remark = marks.label(shared) if system.kind == "run" or is_latex else "(published)"
        parts.setdefault(_PARTS[system.kind], len(rows))
        scores = [
            _score(figure, series.column.decimals, settings.intervals, shared) if figure else None
            for figure, series in zip(figures, grid.series, strict=True)
        ]
        rows.append([f"{system.name} {remark}".rstrip(), *scores])
    notes = [
        measures_note(grid),
        *grid.notes,
        "Runs are scored by the authors' rules." if settings.choice.is_official else "",
        "Two numbers in brackets are a 95% interval." if settings.intervals else "",
        rank_note(grid, "underlined" if is_latex else "in italics"),
        marks.legend(marks_of(grid.figures)),
        *signature_warnings(runs_in([grid])),
    ]
    return Table(
        grid.title,
        ["Model", *(series.column.title for series in grid.series)],
        rows,
        " ".join(filter(None, notes)),
        groups=["", *(series.column.group for series in grid.series)],
        parts={start: title for title, start in parts.items() if len(parts) > 1},
    )


def _score(figure: Figure, decimals: int, has_interval: bool, shared: Sequence[marks.Mark]) -> Score:
    remark = marks.beside("(untested)" if figure.rank == "untested" else "", own_marks(figure, shared))
    return Score(figure.value, decimals, figure.summary["ci95"] if has_interval else None, remark.strip(), figure.rank)


def rank_note(grid: Grid, level: str) -> str:
    """`level` says how a figure that is level with the best is set."""
    ranks = {figure.rank for figure in grid.figures}
    notes = [
        f"The best figure is bold, and a run that is not significantly behind it is {level} "
        f"(paired test, p of {SIGNIFICANCE} or more).",
    ]
    if not marks.is_rankable(marks_of(grid.figures)):
        notes.append("A figure whose mark spoils comparison is not ranked.")
    if "untested" in ranks:
        notes.append("An untested run cannot be paired with the best, row by row.")
    if any(not figure.run for figure in grid.figures):
        notes.append("Nothing is tested against a published figure.")
    return " ".join(notes) if "best" in ranks else ""


def _as_csv(grids: Sequence[Grid], settings: TableSettings) -> bytes:
    """All the grids side by side. Marks are in the last column, so that the others hold only numbers."""
    columns = [(f"{g.title}: {s.heading}" if len(grids) > 1 else s.heading, s) for g in grids for s in g.series]
    ends = ("", " low", " high") if settings.intervals else ("",)
    rows: list[list[Any]] = [["model", *(one_line(name) + end for name, _ in columns for end in ends), "notes"]]
    for system in dict.fromkeys(system for grid in grids for system in grid.systems):
        numbers: list[float | None] = []
        marked: dict[str, list[str]] = {}
        for name, series in columns:
            figure = series.figures.get(system)
            found = [figure.value, *((settings.intervals and figure.summary["ci95"]) or ())] if figure else []
            numbers += [round(number, 9 if settings.decimals is None else settings.decimals) for number in found]
            numbers += [None] * (len(ends) - len(found))
            if figure:
                marked.setdefault(marks.label(figure.marks) if figure.run else "published", []).append(name)
        notes = [words if len(marked) == 1 else f"{words} ({', '.join(at)})" for words, at in marked.items() if words]
        rows.append([one_line(system.name), *numbers, one_line("; ".join(notes))])
    return csv_bytes(rows, for_excel=not str(rows).isascii())
