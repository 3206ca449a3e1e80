"""`load_dataset("choices", data_dir=...)`, and the builder of benchmark files and of other packages' benchmarks."""

from __future__ import annotations

import json
from functools import cached_property
from typing import Any

import datasets
import pyarrow

from earmark.datasets_scripts.base import BenchmarkBuilder
from earmark.loaders import Row
from earmark.loaders.choices.columns import flattened
from earmark.loaders.clips import without_clips


class InferredColumns(BenchmarkBuilder):
    """Takes its columns from the rows."""

    def columns(self) -> dict[str, Any]:
        rows = pyarrow.array([without_clips(self.example(row)) for row in self.source_rows()])
        fields = [each.with_type(pyarrow.string()) if each.type == pyarrow.null() else each for each in rows.type]
        return dict(
            datasets.Features.from_arrow_schema(pyarrow.schema(each for each in fields if each.name != "is_sample"))
        )

    def example(self, row: Row) -> Row:
        """Each extra column stands on its own. All also stay together as JSON, for `earmark.run` on the dataset."""
        if not (extras := row.get("extra_columns")):
            return row
        typed = {name: _as_text(value) if name in self._mixed_columns else value for name, value in extras.items()}
        return {**row, **flattened(typed), "extra_columns": json.dumps(extras, ensure_ascii=False)}

    @cached_property
    def _mixed_columns(self) -> set[str]:
        """The extra columns that no one Arrow type can hold, and those that nest objects, whose keys may vary."""
        cells: dict[str, list[Any]] = {}
        for row in self.source_rows():
            for name, value in row.get("extra_columns", {}).items():
                cells.setdefault(name, []).append(value)
        return {name for name, values in cells.items() if not _has_plain_type(values)}


def _has_plain_type(values: list[Any]) -> bool:
    try:
        return "struct" not in str(pyarrow.array(values).type)
    except (pyarrow.ArrowException, OverflowError):
        return False


def _as_text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
