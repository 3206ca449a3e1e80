"""`load_dataset("mmau")`."""

from __future__ import annotations

from typing import Any

import datasets

from earmark.datasets_scripts.base import BenchmarkBuilder, configs, texts
from earmark.loaders.mmau import COLUMNS


class Mmau(BenchmarkBuilder):
    BUILDER_CONFIGS = configs("mmau")

    def columns(self) -> dict[str, Any]:
        return {**texts(*COLUMNS), "choices": datasets.List(datasets.Value("string"))}
