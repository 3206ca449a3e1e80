"""What every reader of predictions produces, and what it is told."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from earmark.benchmarks.registry import Named
from earmark.core.benchmark import Benchmark
from earmark.loaders.tables import Record
from earmark.settings import setting


@dataclass(frozen=True)
class FileHints:
    """What the user said about prediction files. A run folder says all this itself."""

    reply_column: str | None = setting(None, "the column of replies, or a nested field such as a.b", "NAME")
    id_column: str | None = setting(None, "the column of ids or row numbers, or a nested field", "NAME")
    benchmark: Named | None = None
    config: str | None = None


@dataclass
class Predictions:
    """One system's replies to one config of a benchmark.

    Each record has its reply under `prediction`, and an `id`, a `uid` or a `row_number` unless it goes by its order.
    """

    benchmark: Benchmark
    records: list[Record]
    paths: list[Path] = field(default_factory=list)
    model: str | None = None  # if the records have no `model` column
    is_reply_named: bool = False  # the user said which column holds the replies
