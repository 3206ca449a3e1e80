"""The table of a benchmark file, under the standard names of its columns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from earmark.errors import InputError, name_some
from earmark.loaders import Row
from earmark.loaders.choices.columns import plain
from earmark.loaders.choices.questions import options_and_answer
from earmark.loaders.manifests import embedded_columns, with_clips
from earmark.loaders.source import Source
from earmark.loaders.tables import Record, cell_text, fold_key, id_text, nested, read_records, require, where
from earmark.loaders.trees import LocalTree

COLUMNS = ("id", "question", "options", "reference", "group", "audio_file", "extra_columns")


class ColumnNames(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """What the table calls each standard column, where that differs. Options may be in a column each."""

    id: str | None = None
    audio: str | None = None
    question: str | None = None
    options: str | list[str] | None = None
    reference: str | None = None
    group: str | None = None


def read_rows(default: Path, names: ColumnNames, has_options: bool, source: Source) -> Iterator[Row]:
    if source.sample or source.revision:
        raise InputError(f"This benchmark's data is {default}, which has no sample or revision.")
    path = source.data_dir or default
    path = path / default.name if path.is_dir() else path
    tree, named = LocalTree(path.parent), msgspec.structs.asdict(names)
    wanted = {name: _listed(own or name) for name, own in named.items()}
    records = read_records(path, [own for listed in wanted.values() for own in listed])
    present = [*dict.fromkeys(key for record in records for key in record), *embedded_columns(tree, path.name)]
    needed = {"reference", "audio", *(name for name, own in named.items() if own)}
    if has_options:
        needed.add("options")
    if source.purpose == "score":
        needed.remove("audio")
    if lacking := [own for name in sorted(needed) for own in wanted[name] if own not in present]:
        raise InputError(
            f"{path} has no column {name_some(lacking)}. It has: {name_some(present, 16)}.",
            remedy="Give the table's own names under `columns` in the benchmark file.",
        )
    used, audio = {own for listed in wanted.values() for own in listed}, wanted["audio"][0]
    pairs = with_clips(tree, path.name, records, audio) if "audio" in needed else ((each, None) for each in records)
    seen: dict[str, str] = {}
    for uid, (record, clip) in zip(_ids(records, wanted["id"][0], audio), pairs, strict=True):
        require(record, *wanted["reference"])
        cells = {name: [*map(record.get, own)] if own[1:] else record.get(own[0]) for name, own in wanted.items()}
        others = {_apart(key): plain(cell) for key, cell in record.items() if key not in used}
        standard = {**cells, "id": uid, "audio_file": cells["audio"], "extra_columns": others}
        row = to_row(Record(standard, record.where), has_options)
        if seen.setdefault(row["uid"], record.where) != record.where:
            raise InputError(f"{record.where}: the id {row['uid']!r} is also at {seen[row['uid']]}.")
        yield {**row, "audio": clip}


def _ids(records: Sequence[Record], column: str, audio: str) -> list[Any]:
    """Without ids, a row goes by its audio's path. Numbers are the last resort, as any file's would seem to match."""
    if any(column in record for record in records):
        for record in records:
            require(record, column)
        return [record[column] for record in records]
    paths = [cell_text(record.get(audio)) for record in records]
    return paths if all(paths) and len(set(paths)) == len(paths) else list(range(1, len(records) + 1))


def _listed(own: str | list[str]) -> list[str]:
    return [own] if isinstance(own, str) else own


def _apart(name: str) -> str:
    return f"extra_{name}" if fold_key(name) in ("reference", "group") else name


def to_row(record: Mapping[str, Any], has_options: bool) -> Row:
    require(record, "id", "reference")
    uid, extras = id_text(record["id"]), nested(record, "extra_columns")
    texts = {name: cell_text(record.get(name)) for name in ("question", "reference", "group")}
    row: Row = {"uid": uid, "id": uid, **texts}
    if has_options:
        row["options"], row["reference"] = options_and_answer(
            nested(record, "options"), row["reference"], where(record)
        )
    return {**row, "audio_file": cell_text(record.get("audio_file")), **({"extra_columns": extras} if extras else {})}
