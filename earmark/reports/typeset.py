"""Grids as LaTeX, Markdown, CSV and terminal text. Each format tells of every caveat."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from earmark.evaluation.comparison import SIGNIFICANCE
from earmark.reports.escaping import latex_file, latex_text, markdown_text, one_line
from earmark.reports.grid import CAVEATS, Figure, Grid, Series, System
from earmark.support.sheets import csv_bytes
from earmark.core.display import Cell, Table

_MARKS = {**CAVEATS, "untested": "could not be tested against the best"}
_HEADINGS = {"yardstick": "Published reference points", "published": "Published models", "run": "Our runs"}
_ROWS_PER_PAGE = 30
_MOST_COLUMNS_IN_HALF_A_PAGE = 3
_MOST_CHARACTERS_IN_HALF_A_PAGE = 64  # with more, the text would shrink below about 7 points
_MOST_LEVEL_HEADINGS = 12
_LONGEST_HEADING = 9
_LONGEST_UPRIGHT_HEADING = 30


@dataclass(frozen=True)
class Style:
    intervals: bool = False
    decimals: int | None = None
    label: str | None = None


def _marks(figure: Figure) -> tuple[str, ...]:
    return (*figure.caveats, *(["untested"] if figure.rank == "untested" else []))


def _row(
    grid: Grid, system: System, is_headed: bool = False
) -> tuple[str, list[tuple[Figure | None, list[str], Series]]]:
    """A row's name and cells. A caveat that all of its figures share is said once, with the name."""
    figures = grid.row(system)
    present = [figure for figure in figures if figure]
    shared = [mark for mark in CAVEATS if present and all(mark in figure.caveats for figure in present)]
    said = shared if system.kind == "run" else ["published"] * (not is_headed)
    marks = [[mark for mark in _marks(figure) if mark not in shared] if figure else [] for figure in figures]
    cells = list(zip(figures, marks, grid.series, strict=True))
    return system.name + (f" ({', '.join(said)})" if said else ""), cells


def _figures(grid: Grid) -> list[Figure]:
    return [figure for series in grid.series for figure in series.figures.values()]


def _interval(figure: Figure, series: Series, style: Style) -> str:
    bounds = figure.ci95 if style.intervals else None
    return f"[{', '.join(map(series.printed, bounds))}]" if bounds else ""


def _unranked(figures: Sequence[Figure]) -> str:
    """Or a figure that is neither bold nor underlined would pass for one that is significantly behind."""
    apart = {mark for figure in figures if figure.rank == "apart" for mark in figure.caveats}
    ranked = {mark for figure in figures if figure.rank in ("best", "level") for mark in figure.caveats}
    own = [mark for mark in CAVEATS if mark in apart - ranked]
    if all(set(own) & set(figure.caveats) for figure in figures if figure.rank == "apart"):
        return f"Figures marked {' or '.join(own)} are neither ranked nor tested."
    return "A marked figure is ranked and tested only if its run sat the same test as the best."


def _notes(grid: Grid, style: Style, level: str | None) -> str:
    """`level` is how this format shows a figure that is level with the best; None if it shows no ranks."""
    figures, notes = _figures(grid), list(grid.notes)
    if style.intervals:
        notes.append("Brackets hold 95% intervals.")
    if level and any(figure.rank == "best" for figure in figures):
        notes.append(
            f"The best of the comparable figures is bold, and {level} runs are not significantly behind it "
            f"(paired test, p of {SIGNIFICANCE} or more)."
        )
        if any(figure.rank == "apart" for figure in figures):
            notes.append(_unranked(figures))
        if any(not figure.run for figure in figures):
            notes.append("Nothing is tested against a published figure.")
    used = {mark for figure in figures for mark in _marks(figure)}
    return " ".join([*notes, *(f"{mark.capitalize()}: {text}." for mark, text in _MARKS.items() if mark in used)])


def _plain_cell(figure: Figure | None, marks: Sequence[str], series: Series, style: Style, is_ranked: bool) -> str:
    if figure is None:
        return "–"
    emphasis = {"best": "**", "level": "*"}.get(figure.rank, "") * is_ranked
    number = f"{emphasis}{series.printed(figure.value)}{emphasis}"
    return " ".join(filter(None, [number, _interval(figure, series, style), f"({', '.join(marks)})" * bool(marks)]))


def as_table(grid: Grid, style: Style) -> Table:
    """Figures stay numbers, which line up better, unless some need words beside them."""
    named = [_row(grid, system) for system in grid.systems]
    has_words = any(marks for _, cells in named for _, marks, _ in cells)
    rows: list[list[Cell]] = []
    for name, cells in named:
        numbers = [figure.value if figure else None for figure, _, _ in cells]
        rows.append([name, *([_plain_cell(*cell, style, False) for cell in cells] if has_words else numbers)])
    return Table(grid.title, ["Model", *(series.heading for series in grid.series)], rows, _notes(grid, style, None))


def as_markdown(grids: Sequence[Grid], style: Style) -> bytes:
    parts = []
    for grid in grids:
        rows = [["Model", *(markdown_text(s.heading) for s in grid.series)], ["---", *["---:"] * len(grid.series)]]
        for name, cells in (_row(grid, system) for system in grid.systems):
            rows.append([markdown_text(name), *(_plain_cell(*cell, style, True) for cell in cells)])
        body = "".join(f"| {' | '.join(row)} |\n" for row in rows)
        parts.append(f"## {markdown_text(grid.title)}\n\n{body}\n{markdown_text(_notes(grid, style, 'italic'))}\n")
    return "\n".join(parts).encode()


def as_csv(grids: Sequence[Grid], style: Style) -> bytes:
    """All the grids side by side. Caveats are words in the last column, so that the others stay numbers."""
    columns = [(f"{g.title}: {s.heading}" if len(grids) > 1 else s.heading, s) for g in grids for s in g.series]
    ends = ("", " low", " high") if style.intervals else ("",)
    rows: list[list[Any]] = [["model", *(one_line(name) + end for name, _ in columns for end in ends), "notes"]]
    for system in dict.fromkeys(system for grid in grids for system in grid.systems):
        numbers: list[float | None] = []
        marked: dict[str, list[str]] = {}
        for name, series in columns:
            figure = series.figures.get(system)
            found = [figure.value, *((style.intervals and figure.ci95) or ())] if figure else []
            numbers += [round(number, 9 if style.decimals is None else style.decimals) for number in found]
            numbers += [None] * (len(ends) - len(found))
            if figure:
                marked.setdefault(", ".join(figure.caveats if figure.run else ["published"]), []).append(name)
        notes = [words if len(marked) == 1 else f"{words} ({', '.join(at)})" for words, at in marked.items() if words]
        rows.append([one_line(system.name), *numbers, one_line("; ".join(notes))])
    return csv_bytes(rows, for_excel=not str(rows).isascii())


def _latex_cell(figure: Figure | None, marks: Sequence[str], series: Series, style: Style, is_wide: bool) -> str:
    if figure is None:
        return "--"
    number = series.printed(figure.value)
    number = {"best": r"\textbf{%s}", "level": r"\underline{%s}"}.get(figure.rank, "%s") % number
    number += rf"\textsuperscript{{{','.join(mark[0] for mark in marks)}}}" * bool(marks)
    bounds = _interval(figure, series, style)
    if bounds and is_wide:  # side by side they would shrink the table
        return rf"\begin{{tabular}}[t]{{@{{}}c@{{}}}}{number}\\[-2pt]{{\scriptsize{bounds}}}\\[2pt]\end{{tabular}}"
    return number + rf" {{\scriptsize{bounds}}}" * bool(bounds)


def _stacked(title: str) -> str:
    """A long heading in a few short lines."""
    parts = textwrap.wrap(one_line(title), max(_LONGEST_HEADING, len(title) // 3), break_long_words=False)
    if len(parts) < 2:
        return latex_text(title)
    lines = r"\\".join(map(latex_text, parts))
    return rf"\begin{{tabular}}[b]{{@{{}}c@{{}}}}{lines}\end{{tabular}}"


def _latex_head(grid: Grid) -> Iterator[str]:
    cells, rules, start = [""], [], 2
    for group, members in groupby(series.column.group for series in grid.series):
        width = len(list(members))
        cells.append(rf"\multicolumn{{{width}}}{{c}}{{{_stacked(group) if width < 3 else latex_text(group)}}}")
        rules += [rf"\cmidrule(lr){{{start}-{start + width - 1}}}"] * bool(group)
        start += width
    if rules:
        yield from (" & ".join(cells) + r" \\", " ".join(rules))
    is_upright = len(grid.series) > _MOST_LEVEL_HEADINGS  # which spares shrinking the figures
    titles = (
        rf"\rotatebox{{90}}{{{latex_text(series.column.title)}}}"
        if is_upright and len(series.column.title) <= _LONGEST_UPRIGHT_HEADING
        else _stacked(series.column.title)
        for series in grid.series
    )
    yield " & ".join(["Model", *titles]) + r" \\"


def _is_wide(grid: Grid, style: Style) -> bool:
    """Whether the table needs both columns of a page."""
    names = max(len(_row(grid, system, is_headed=True)[0]) for system in grid.systems)
    columns = len(grid.series) * (_LONGEST_HEADING + 11 * style.intervals)
    return len(grid.series) > _MOST_COLUMNS_IN_HALF_A_PAGE or names + columns > _MOST_CHARACTERS_IN_HALF_A_PAGE


def _latex_table(grid: Grid, systems: Sequence[System], style: Style, label: str | None) -> Iterator[str]:
    is_wide = _is_wide(grid, style)
    kind = "table*" if is_wide else "table"
    caption = latex_text(grid.title.rstrip(".") + ("." if label else ", continued."))
    yield from (rf"\begin{{{kind}}}[tbp]", r"\centering\small", rf"\caption{{{caption}}}")
    yield from [rf"\label{{{label}}}"] * bool(label)
    yield r"\vspace{3pt}\setlength{\tabcolsep}{4pt}"
    yield r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
    yield from (rf"\begin{{tabular}}{{l{'c' * len(grid.series)}}}", r"\toprule", *_latex_head(grid))
    lettered: set[str] = set()
    for kind_of_row, group in groupby(systems, lambda system: system.kind):
        yield r"\midrule"
        if any(system.kind != "run" for system in grid.systems):
            yield rf"\multicolumn{{{len(grid.series) + 1}}}{{l}}{{\emph{{{_HEADINGS[kind_of_row]}}}}} \\"
        for name, cells in (_row(grid, system, is_headed=True) for system in group):
            lettered.update(mark for _, marks, _ in cells for mark in marks)
            # The braces keep a name that opens with a bracket from being read as a rule's argument.
            yield (
                " & ".join([f"{{{latex_text(name)}}}", *(_latex_cell(*cell, style, is_wide) for cell in cells)])
                + r" \\"
            )
    notes = latex_text(_notes(grid, style, "underlined"))
    for mark in lettered:
        meaning = latex_text(f"{mark.capitalize()}: {_MARKS[mark]}")
        notes = notes.replace(meaning, rf"\textsuperscript{{{mark[0]}}}{meaning}")
    if systems[-1] != grid.systems[-1]:
        notes = "Continued in the next table. The notes follow the last part."
    yield from (r"\bottomrule", r"\end{tabular}}", r"\par\smallskip")
    yield from (rf"\parbox{{\linewidth}}{{\footnotesize\raggedright {notes}}}", rf"\end{{{kind}}}", "")


def as_latex(grids: Sequence[Grid], style: Style) -> bytes:
    lines: list[str] = []
    labels: set[str] = set()
    for number, grid in enumerate(grids, 1):
        slug = "-".join(re.findall(r"[a-z0-9]+", grid.title.lower()))
        label = (f"{style.label}-{slug}" if len(grids) > 1 else style.label) if style.label else f"tab:{slug}"
        labels.add(label := f"{label}-{number}" if label in labels else label)
        systems, step = grid.systems, _ROWS_PER_PAGE * (2 if style.intervals else 3) // 3
        pages = -(-len(systems) // step)
        size = -(-len(systems) // pages)
        for start in range(0, len(systems), size):
            lines += _latex_table(grid, systems[start : start + size], style, None if start else label)
    return latex_file(lines, "booktabs,graphicx")


FORMATS = {".tex": as_latex, ".md": as_markdown, ".csv": as_csv}
