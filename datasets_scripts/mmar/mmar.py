"""`load_dataset("mmar")`."""

from __future__ import annotations

from typing import Any

import datasets

from earmark.datasets_scripts.base import BenchmarkBuilder, configs, texts
from earmark.loaders.mmar import COLUMNS


class Mmar(BenchmarkBuilder):
    BUILDER_CONFIGS = configs("mmar")

    def columns(self) -> dict[str, Any]:
        return {**texts(*COLUMNS), "choices": datasets.List(datasets.Value("string"))}
