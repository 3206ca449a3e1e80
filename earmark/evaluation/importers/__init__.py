"""Readers of predictions: ours, and those that other packages add under the `earmark.importers` entry point."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from earmark.benchmarks.registry import Named
from earmark.core.run import Run
from earmark.evaluation.predictions import FileHints, Predictions
from earmark.support.registries import Registry


class Importer(ABC):
    """Reads one layout. An instance serves one path."""

    def __init__(self, path: Path, hints: FileHints) -> None:
        self.path, self.hints = path, hints

    @abstractmethod
    def matches(self) -> bool:
        """Whether the path has this layout."""

    @abstractmethod
    def read(self) -> Predictions: ...


IMPORTERS: Registry[Importer] = Registry(
    "importer",
    "earmark.importers",
    Importer,
    {
        "lmms-eval": "earmark.evaluation.importers.harnesses:LmmsEval",
        "sglang-omni": "earmark.evaluation.importers.harnesses:SglangOmni",
        "kimi-audio-evalkit": "earmark.evaluation.importers.harnesses:KimiEvalkit",
        "ultraeval-audio": "earmark.evaluation.importers.harnesses:UltraEval",
        "openai-batch": "earmark.evaluation.importers.harnesses:OpenAIBatch",
        "evalscope": "earmark.evaluation.importers.harnesses:EvalScope",
        "inspect_ai": "earmark.evaluation.importers.inspect_log:InspectLog",
        "table": "earmark.evaluation.importers.table:TableImporter",
    },
)


def import_run(named: Named | None, paths: Sequence[Path], given: Mapping[str, Any]) -> Run:
    """One system's prediction files as a run. `given` may hold `config`, the file hints and the data's settings."""
    raise NotImplementedError
