"""`load_dataset("mmsu")`."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Any

from earmark.datasets_scripts.base import BenchmarkBuilder, Part, configs, texts
from earmark.loaders import Row, mmsu
from earmark.loaders.trees import Tree


class Mmsu(BenchmarkBuilder):
    BUILDER_CONFIGS = configs("mmsu")

    def columns(self) -> dict[str, Any]:
        return texts(*mmsu.COLUMNS)

    def find_parts(self) -> list[Part]:
        """A part for each of the Hub's shards, so that streaming downloads a shard only when it is reached."""
        if not self.source.is_hub or self.source.options:  # a filter is checked against every row
            return super().find_parts()
        tree = mmsu.open_tree(self.source)
        return [Part(tree.stamp(name), partial(_shard, tree, name)) for name in mmsu.question_files(tree)]


def _shard(tree: Tree, name: str) -> Iterable[Row]:
    return ({**row, "is_sample": False} for row in mmsu.read_questions(tree, name))
