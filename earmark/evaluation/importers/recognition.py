"""Which benchmark a prediction file answers, going by its columns."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from earmark.benchmarks.base import Benchmark
from earmark.benchmarks.base.replies import ANY_REPLY_COLUMN, RECORD_COLUMNS
from earmark.benchmarks.registry import BENCHMARKS
from earmark.errors import EarmarkError, InputError
from earmark.evaluation.predictions import Predictions
from earmark.loaders.tables import fold_key

# Names that anyone's script may use, for any benchmark.
_COMMON = (
    "id", "index", "row_number", "model", "prompt", "question", "task", "category", "options", "choices", "answer",
    "audio", "audio_path", "audio_file", "finish_reason", "usage", *RECORD_COLUMNS, *ANY_REPLY_COLUMN,
)  # fmt: skip


def _folded(names: Iterable[str]) -> set[str]:
    return set(map(fold_key, names))


def _declared() -> list[Benchmark]:
    """Every benchmark, in each config that has columns of its own. Ours come first."""
    found: dict[tuple[str, tuple[str, ...]], Benchmark] = {}
    for name, declared in BENCHMARKS.loadable().items():
        for config in declared.configs:
            try:
                benchmark = declared.for_config(config)
            except EarmarkError:
                continue
            found.setdefault((name, benchmark.columns), benchmark)
    return list(found.values())


def _has_essentials(benchmark: Benchmark, columns: set[str]) -> bool:
    return bool(benchmark.gold_columns) and _folded((benchmark.task_column, *benchmark.gold_columns)) <= columns


def recognise(path: Path, names: Iterable[str]) -> str:
    """Of the benchmarks whose task and gold columns the file has, the one that explains most of its columns."""
    columns = _folded(names)

    def merit(benchmark: Benchmark) -> tuple[int, int, bool]:
        own = _folded(benchmark.columns)
        return (
            len(own & columns),
            -len(own - columns - _folded(benchmark.shown_columns)),
            benchmark.name in BENCHMARKS.built_in,
        )

    fitting = sorted((each for each in _declared() if _has_essentials(each, columns)), key=merit, reverse=True)
    if not fitting or any(merit(other) == merit(fitting[0]) and other.name != fitting[0].name for other in fitting):
        raise InputError(f"{path} does not show which benchmark it answers.", remedy="Say so with --benchmark.")
    return fitting[0].name


def refuse_stranger(predictions: Predictions) -> None:
    if predictions.paths and predictions.records and not predictions.run:
        refuse_other_benchmark(predictions.paths[0], predictions.records[0], predictions.benchmark)


def refuse_other_benchmark(path: Path, names: Iterable[str], benchmark: Benchmark) -> None:
    """Name the benchmark that a file answers, if it has columns that only another one has."""
    columns, own = _folded(names), _folded(benchmark.columns)
    unexplained = columns - own - _folded(_COMMON)
    is_complete = _has_essentials(benchmark, columns) and _folded(benchmark.shown_columns[:1]) <= columns
    if not unexplained or (is_complete and len(own & columns) > len(unexplained) + 2):
        return

    def fits(other: Benchmark) -> bool:
        theirs = _folded(other.columns)
        if other.name == benchmark.name or len(theirs & columns) <= len(own & columns):
            return False
        has_gold = _folded((*other.gold_columns, *other.shown_columns[:1])) <= columns
        if _folded(other.gold_columns) & unexplained:
            return has_gold and _has_essentials(other, columns)
        telling = theirs & unexplained - (_folded(other.shown_columns[1:]))
        return has_gold and len(telling) > 1 and 2 * len(theirs & columns) >= len(theirs)

    if other := max(filter(fits, _declared()), key=lambda each: len(_folded(each.columns) & columns), default=None):
        raise InputError(
            f"{path} has the columns of {other.title or other.name}, not of {benchmark.title or benchmark.name}.",
            remedy=f"Score it with `earmark score {other.name}`.",
        ) from None
