"""Predictions that are scored without the data, as they carry their own options and gold answers."""

from __future__ import annotations

from collections.abc import Sequence

from earmark.benchmarks.base import Benchmark, Matching
from earmark.benchmarks.base.picks import right_options
from earmark.errors import InputError, Message
from earmark.evaluation.stored.fields import has_own_columns, layout_of, listed_options
from earmark.evaluation.stored.gold import STRAYS, StoredGold
from earmark.loaders.tables import Record, cell_text, fold_key


def is_self_contained(benchmark: Matching, records: Sequence[Record]) -> bool:
    """Whether the predictions carry their own options and gold answers."""
    first = records[0] if records else {}
    if has_own_columns(benchmark, first):
        return True
    gold = layout_of(benchmark, first).gold
    # A file that names neither as the benchmark does has no breakdowns, and is better joined to the data.
    is_described = benchmark.task_column in first or any(column in first for column in benchmark.gold_columns)
    return bool(_has_one_answer(benchmark) and gold and is_described and listed_options(benchmark, first))


def _has_one_answer(benchmark: Matching) -> bool:
    return bool(benchmark.shown_columns) and len(benchmark.gold_columns) == 1


def in_own_columns(benchmark: Benchmark, records: Sequence[Record], notes: list[str]) -> list[Record]:
    """The records with their ids, options and gold answers as the benchmark's `reference` takes them."""
    records = _with_ids(benchmark, records)
    if not _has_one_answer(benchmark) or _is_official(benchmark, records):
        return records
    column, found = benchmark.gold_columns[0], [listed_options(benchmark, record) for record in records]
    gold = StoredGold(benchmark, records, [listed.options if listed else () for listed in found])
    odd = [
        index
        for index, (record, listed, claims) in enumerate(zip(records, found, gold.claims, strict=True))
        if listed and not (listed.is_own and listed.is_plain and claims[:1] == [cell_text(record.get(column))])
    ]
    if all(listed and listed.is_own and is_understood(benchmark, records[i]) for i in odd for listed in [found[i]]):
        return records
    if gold.is_base_assumed:
        notes.append(
            Message("The gold answers are indices, and are taken to count from 0.", "To check that, give --data.")
        )
    for index, listed in ((index, found[index]) for index in odd):
        record = records[index]
        cells = benchmark.option_cells(record, listed.options) if listed else {}
        answer = next(iter(gold.claims[index]), record.get(column))
        records[index] = Record({**record, **cells, column: answer}, record.where)
    return records


def _is_official(benchmark: Matching, records: Sequence[Record]) -> bool:
    """A quick test for the usual file, whose gold answers are among the options in the benchmark's own columns."""
    shown, column = benchmark.shown_columns, benchmark.gold_columns[0]
    if any(group[0] not in shown for record in records[:1] for group in layout_of(benchmark, record).options[:1]):
        return False
    plain = 0
    for record in records:
        first = record.get(shown[0])
        options = first if isinstance(first, list) else map(record.get, shown)
        plain += (answer := record.get(column)) is not None and answer in options
    return plain > (1 - STRAYS) * len(records)


def is_understood(benchmark: Benchmark, record: Record) -> bool:
    """Whether the benchmark itself finds the record's gold answer among its options."""
    try:
        question = benchmark.question(benchmark.reference(record))
    except InputError:
        return False
    return question is None or bool(right_options(question.options, question.answer))


def _with_ids(benchmark: Matching, records: Sequence[Record]) -> list[Record]:
    """With no data to match, any column that tells the rows apart will do, and failing that their order."""
    if any(key in record for record in records for key in ("id", "uid")):
        return list(records)
    named = [key for record in records[:1] for key in record if fold_key(key).endswith(("id", "index", "rownumber"))]
    named.sort(key=lambda key: -len({str(record.get(key)) for record in records}))
    asked = [
        str([record.get(key) for key in ("question", *benchmark.shown_columns, "choices", "options")])
        for record in records
    ]
    listed = ([cell_text(record.get(key)) for record in records] for key in named)
    numbers = [f"row-{number}" for number in range(1, len(records) + 1)]
    # An id may repeat, as a prediction may, but only with the same question.
    ids = next(
        (ids for ids in listed if all(ids) and len(set(ids)) == len(set(zip(ids, asked, strict=True))) > len(ids) / 3),
        numbers,
    )
    return [Record({**record, "id": name}, record.where) for record, name in zip(records, ids, strict=True)]
