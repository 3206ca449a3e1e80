"""`load_dataset("mmsu")`."""

from __future__ import annotations

from typing import Any

from earmark.benchmarks.mmsu import MMSU
from earmark.datasets_scripts.base import BenchmarkBuilder, configs, texts
from earmark.loaders.mmsu import COLUMNS


class Mmsu(BenchmarkBuilder):
    BUILDER_CONFIGS = configs(MMSU.configs)
    DEFAULT_CONFIG_NAME = MMSU.configs[0]

    def columns(self) -> dict[str, Any]:
        return texts(*COLUMNS)
