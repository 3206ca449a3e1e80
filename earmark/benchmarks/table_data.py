"""A benchmark's data as one table, with a row for each example."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from earmark.core.data import Columns, Data
from earmark.core.example import Example
from earmark.loaders import Row, standard_table
from earmark.loaders.standard_table import ColumnNames


def table_data(
    path: str | Path, columns: ColumnNames | dict[str, str] | None = None, has_options: bool = False
) -> Data:
    """`columns` gives the table's own names for id, audio, question, options, reference and group."""
    names = columns if isinstance(columns, ColumnNames) else ColumnNames(**(columns or {}))
    return Data(
        rows=partial(standard_table.read_rows, Path(path).absolute(), names, has_options),
        parse=partial(standard_table.to_row, has_options=has_options),
        example=_example,
        columns=Columns(standard_table.COLUMNS, reference=("reference",), options=("options",) if has_options else ()),
        is_local=True,
    )


def _example(row: Row) -> Example:
    question, options = row["question"] or "", row.get("options") or ()
    return Example(row, row["group"] or "all", question, options, row["reference"], row["audio_file"])
