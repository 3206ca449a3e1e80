"""Tables as Markdown, CSV and LaTeX. In each, text stays text."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from earmark.reports.escaping import latex_file, latex_text, markdown_text
from earmark.support.sheets import csv_bytes
from earmark.core.display import Table, cell_label


def as_csv(tables: Sequence[Table]) -> bytes:
    rows: list[Sequence[Any]] = []
    for table in tables:
        rows += [[table.title], table.columns, *table.rows, *([[table.cited_note]] if table.cited_note else []), []]
    return csv_bytes(rows)


def _cells(table: Table, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    return [
        [(bold if index in table.highlighted else "%s") % escape(cell_label(cell)) for cell in row]
        for index, row in enumerate(table.rows)
    ]


def markdown_table(table: Table) -> str:
    rules = ["---" if is_text else "---:" for is_text in table.text_columns()]
    rows = [list(map(markdown_text, table.columns)), rules, *_cells(table, markdown_text, "**%s**")]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows) + (
        f"\n{markdown_text(table.cited_note)}\n" if table.cited_note else ""
    )


def as_markdown(tables: Sequence[Table]) -> bytes:
    return "\n".join(f"## {markdown_text(table.title)}\n\n{markdown_table(table)}" for table in tables).encode(
        errors="replace"
    )


def as_latex(tables: Sequence[Table]) -> bytes:
    lines: list[str] = []
    for table in tables:
        caption = latex_text(f"{table.title}. {table.cited_note}")
        alignment = "".join("l" if is_text else "r" for is_text in table.text_columns())
        lines += [
            r"\begin{table}[htbp]", r"\centering", rf"\caption{{{caption}}}",
            rf"\begin{{tabular}}{{{alignment}}}", r"\toprule",
            " & ".join(map(latex_text, table.columns)) + r" \\", r"\midrule",
            *(" & ".join(row) + r" \\" for row in _cells(table, latex_text, r"\textbf{%s}")),
            r"\bottomrule", r"\end{tabular}", r"\end{table}", "",
        ]  # fmt: skip
    return latex_file(lines, "booktabs")


FORMATS = {".md": as_markdown, ".csv": as_csv, ".tex": as_latex}
