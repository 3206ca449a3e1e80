"""MMAU's test-mini questions, from the Hub's Parquet file or the authors' JSON file with its audio."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from fnmatch import fnmatch
from typing import Any

from earmark.errors import InputError
from earmark.loaders import Row
from earmark.loaders.clips import ParquetClip
from earmark.loaders.mmau_format import question_row, usable_rows, with_audio
from earmark.loaders.source import Source
from earmark.loaders.tables import Record, nested, parquet_records, read_records, where

REPO = "gamma-lab-umd/MMAU-test-mini"
REVISION = "ccd9696c0111ea7060827598f310558df0b71b0a"

ROWS_PER_TASK = {"sound": 333, "music": 334, "speech": 333}
_TEXTS = ("audio_id", "dataset", "split")
_LABELS = {
    "task": tuple(ROWS_PER_TASK),
    "category": ("Reasoning", "Information Extraction"),
    "sub-category": (),
    "difficulty": ("easy", "medium", "hard"),
}
COLUMNS = ("id", "question", "choices", "answer", *_TEXTS, *_LABELS)
HUB_COLUMNS = ("instruction", "other_attributes")
_LAYOUTS = ("test_mini*.parquet", "mmau-test-mini.json*")


def read_rows(source: Source) -> Iterator[Row]:
    tree = source.tree("mmau", REPO, REVISION, *_LAYOUTS)
    name = next((name for pattern in _LAYOUTS for name in sorted(tree.names) if fnmatch(name, pattern)), None)
    if name is None:
        raise InputError(
            f"{tree} holds neither test_mini.parquet nor mmau-test-mini.json.", remedy="Try another revision."
        )
    path = tree.path(name)
    if name.endswith(".parquet"):
        for index, row in usable_rows(parquet_records(path), to_row):
            row["audio"] = ParquetClip(path, index, "context")
            yield row
        return
    rows = [row for _, row in usable_rows(read_records(path, COLUMNS), to_row)]
    yield from with_audio(tree, rows, "audio_id") if source.purpose != "score" else rows


def in_authors_layout(record: Mapping[str, Any]) -> Record:
    """The Hub calls the question `instruction`, and packs the id and the labels into one cell of JSON."""
    packed = nested(record, "other_attributes")
    fields = {"question": record.get("instruction"), **(packed if isinstance(packed, dict) else {}), **record}
    return Record(fields, where(record))


def to_row(record: Mapping[str, Any]) -> Row:
    return question_row(in_authors_layout(record), _TEXTS, _LABELS)
