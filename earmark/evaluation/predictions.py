"""What every reader of predictions produces, and what it is told."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from earmark.core.benchmark import Benchmark
from earmark.loaders.tables import Record
from earmark.settings import setting


@dataclass(frozen=True)
class FileHints:
    """What the user said about prediction files. A run folder says all this itself."""

    reply_column: str | None = setting(None, "the column of replies, or a nested field such as a.b", "NAME")
    id_column: str | None = setting(None, "the column of ids or row numbers, or a nested field", "NAME")
    benchmark: str | None = None
    config: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)  # the benchmark's own, for its `read_predictions`


@dataclass
class Predictions:
    """One system's replies to one config of a benchmark. Each record has its reply under `prediction`."""

    benchmark: Benchmark
    records: list[Record]
    paths: list[Path] = field(default_factory=list)
    model: str | None = None
    notes: list[str] = field(default_factory=list)  # warnings from reading
    id_column: str | None = None  # the only column that may identify a row, if the user named one
    is_guessed: bool = False  # whether columns were taken for the reply and the gold answer by their names alone
    stored_prompts: Mapping[str, str] = field(default_factory=dict)  # see `Evaluation`
