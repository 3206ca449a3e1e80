"""Users' own data: a table whose rows name audio files, or embed them."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from posixpath import dirname, join

from earmark.errors import InputError
from earmark.loaders.clips import Clip, ParquetClip
from earmark.loaders.tables import Record, read_records, require
from earmark.loaders.trees import Tree, safe_relative

TABLE_SUFFIXES = (".jsonl", ".json", ".csv", ".tsv", ".parquet")


def records_with_audio(
    tree: Tree, name: str, audio_column: str, columns: Collection[str]
) -> Iterator[tuple[Record, Clip]]:
    """Each record of the table `name`. An audio path is relative to the table, or to the tree's root."""
    path = tree.path(name)
    records = read_records(path, (audio_column, *columns))
    is_embedded = (
        name.endswith(".parquet") and audio_column not in records[0] and audio_column in _parquet_columns(path)
    )
    for index, record in enumerate(records):
        if is_embedded:
            yield record, ParquetClip(path, index, audio_column)
            continue
        require(record, audio_column)
        if not isinstance(record[audio_column], str):
            raise InputError(f"{record.where}: {audio_column} must be the path of an audio file.")
        relative = safe_relative(record[audio_column], record.where)
        beside = join(dirname(name), relative)
        yield record, tree.clip(relative if relative in tree.names and beside not in tree.names else beside)


def _parquet_columns(path: object) -> list[str]:
    import pyarrow.parquet

    return list(pyarrow.parquet.read_schema(path).names)
