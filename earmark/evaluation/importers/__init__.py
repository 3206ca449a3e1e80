"""Readers of predictions: ours, and those that other packages add under the `earmark.importers` entry point."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from earmark.benchmarks.registry import Named
from earmark.core.run import Run
from earmark.errors import InputError
from earmark.evaluation.importers.table import Table, refuse_other_benchmark
from earmark.evaluation.joining import is_self_contained, join
from earmark.evaluation.predictions import FileHints, Predictions
from earmark.settings import parse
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


# Ours are rows of the table of layouts, and are named here for `earmark list`.
IMPORTERS: Registry[Importer] = Registry(
    "importer",
    "earmark.importers",
    Importer,
    {
        "lmms-eval": "earmark.evaluation.importers.layouts:LMMS_EVAL",
        "sglang-omni": "earmark.evaluation.importers.layouts:SGLANG_OMNI",
        "kimi-audio-evalkit": "earmark.evaluation.importers.layouts:KIMI_EVALKIT",
        "ultraeval-audio": "earmark.evaluation.importers.layouts:ULTRAEVAL",
        "openai-batch": "earmark.evaluation.importers.layouts:OPENAI_BATCH",
        "evalscope": "earmark.evaluation.importers.layouts:EVALSCOPE",
        "inspect_ai": "earmark.evaluation.importers.layouts:INSPECT",
        "audiobench": "earmark.evaluation.importers.layouts:AUDIOBENCH",
        "table": "earmark.evaluation.importers.table:Table",
    },
)


def read_predictions(path: Path, hints: FileHints) -> Predictions:
    table = Table(path, hints)
    if not table.is_known_layout():  # looking for plug-ins is slow
        for name, kind in IMPORTERS.loadable().items():
            if name in IMPORTERS.plugins and (importer := kind(path, hints)).matches():
                return importer.read()
    return table.read()


def import_runs(named: Named | None, paths: Sequence[Path], given: Mapping[str, Any]) -> list[Run]:
    """One system's prediction files, as a run for each config that they answer.

    `given` may hold `config`, the file hints and the data's settings.
    """
    hints = parse(FileHints, given, benchmark=named, config=given.get("config"))
    by_config: dict[str, Predictions] = {}
    for path in paths:
        part = read_predictions(path, hints)
        whole = by_config.setdefault(part.benchmark.label, replace(part, records=[], paths=[]))
        whole.records += part.records
        whole.paths.append(path)
    return [_joined(predictions, given) for predictions in by_config.values()]


def _joined(predictions: Predictions, given: Mapping[str, Any]) -> Run:
    if not predictions.records:
        raise InputError(f"{predictions.paths[0]} holds no predictions.")
    source = predictions.benchmark.source(given)
    refuse_other_benchmark(predictions)
    is_at_hand = not source.is_default or predictions.benchmark.data.is_local
    return join(predictions, source if is_at_hand or not is_self_contained(predictions) else None)
