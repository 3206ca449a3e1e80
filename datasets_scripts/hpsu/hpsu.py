"""`load_dataset("hpsu")`."""

from __future__ import annotations

from typing import Any

from datasets import DatasetInfo, List, Value

from earmark.datasets_scripts.base import BenchmarkBuilder, configs, texts
from earmark.loaders import Row
from earmark.loaders.hpsu import built
from earmark.loaders.hpsu.records import COLUMNS, GRADES


class Hpsu(BenchmarkBuilder):
    BUILDER_CONFIGS = configs("hpsu")
    DEFAULT_CONFIG_NAME = BUILDER_CONFIGS[0].name

    def columns(self) -> dict[str, Any]:
        first = next(iter(self.parts[0].load()))
        marks = texts(*built.TEXT_COLUMNS) if "built_set" in first else {}
        if self.benchmark.config == "hpsc":
            turns = List({**texts("role"), "content": List(texts("type", "text"))})
            return {**texts("id", "description"), **({"messages": turns} if "messages" in first else {}), **marks}
        flag = {"answerable_from_text": Value("bool")} if marks else {}
        return {**texts(*COLUMNS), "choice": List(Value("string")), "attributes": texts(*GRADES), **marks, **flag}

    def _info(self) -> DatasetInfo:
        info = super()._info()
        if "messages" in info.features:
            del info.features["prompt"]  # TRL takes a row with this column for half of a prompt and completion
        return info

    def example(self, row: Row) -> Row:
        return {**row, "attributes": {**dict.fromkeys(GRADES), **(row.get("attributes") or {})}}
