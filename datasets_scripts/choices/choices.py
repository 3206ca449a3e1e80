"""`load_dataset("choices", data_dir=...)`, and the builder of benchmarks from other packages."""

from __future__ import annotations

from typing import Any

import datasets
import pyarrow

from earmark.datasets_scripts.base import BenchmarkBuilder
from earmark.loaders.clips import without_clips


class InferredColumns(BenchmarkBuilder):
    """Takes its columns from the rows."""

    def columns(self) -> dict[str, Any]:
        rows = pyarrow.array([without_clips(row) for part in self.parts for row in part.load()])
        return dict(datasets.Features.from_arrow_schema(pyarrow.schema(list(rows.type))))
