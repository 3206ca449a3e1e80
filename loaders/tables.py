"""Records from JSON, JSON Lines, CSV, TSV, Parquet and Excel files, however they were saved."""

from __future__ import annotations

import json
import math
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from earmark.errors import InputError, name_some
from earmark.loaders.json_text import json_values
from earmark.loaders.text import GZIP_MARK, decode_text, read_bytes, refuse_other_kinds
from earmark.support.limits import MAX_TABLE_BYTES

_SMALL_FILE_BYTES = 1_000_000
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""


class Record(dict[str, Any]):
    """A row that remembers where it came from, for error messages."""

    __slots__ = ("where",)

    def __init__(self, fields: Mapping[str, Any], where: str) -> None:
        super().__init__(fields)
        self.where = where

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any], str]]:
        return Record, (dict(self), self.where)


def where(row: Mapping[str, Any]) -> str:
    """A row's place in its file, or failing that its id."""
    return getattr(row, "where", None) or f"row {row.get('uid') or row.get('id')!r}"


def require(row: Mapping[str, Any], *columns: str) -> None:
    absent = [column for column in columns if row.get(column) in (None, "")]
    if absent:
        raise InputError(
            f"{where(row)}: no value for {name_some(absent)}. The row has: {name_some(row, 12)}.", remedy="Add it."
        )


def cell_text(value: Any) -> str | None:
    """A cell as text; None when it is empty. The words `None` and `NA` are text like any other."""
    if type(value) is str:
        return value or None
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    return str(value)


def id_text(value: Any) -> str:
    """An id as text, undoing a spreadsheet's `17.0`."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value).strip()


def is_true(value: Any) -> bool:
    """A yes-or-no cell, which a CSV holds as text."""
    return value is True or (bool(value) and str(value).strip().lower() in ("true", "1", "1.0", "yes"))


def nested(row: Mapping[str, Any], column: str) -> Any:
    """A list or mapping from a cell, which a CSV holds as JSON or as a Python literal."""
    value = row.get(column)
    if not (isinstance(value, str) and value.lstrip().startswith(("[", "{"))):
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        import ast

        # NumPy prints no commas between texts, which Python would then join into one.
        literal = re.sub(rf"({_QUOTED})(\s+(?=['\"]))?", lambda m: m[1] + ("," if m[2] else ""), value.strip())
        try:
            return ast.literal_eval(literal)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            raise InputError(f"{where(row)}: {column} is not valid JSON: {value[:60]!r}.") from None


def at_path(row: Mapping[str, Any], path: str) -> Any:
    """The value of a column, or of a nested field such as `choices.0.text`. Raises `KeyError` if there is none."""
    if path in row:
        return row[path]
    value: Any = row
    for step in path.split("."):
        if isinstance(value, str):
            value = nested(Record({path: value}, where(row)), path)
        if isinstance(value, Mapping):
            value = value[step if step in value else {fold_key(str(key)): key for key in value}[fold_key(step)]]
        elif isinstance(value, list) and re.fullmatch(r"-?[0-9]{1,9}", step) and -len(value) <= int(step) < len(value):
            value = value[int(step)]
        elif value is not None:
            raise KeyError(path)
    return value


def leaves(row: Mapping[str, Any], depth: int = 3) -> dict[str, Any]:
    """A row with the fields of its nested objects under dotted names."""
    flat: dict[str, Any] = {}
    for key, value in row.items():
        if depth and isinstance(value, Mapping):
            flat.update({f"{key}.{name}": inner for name, inner in leaves(value, depth - 1).items()})
        else:
            flat[str(key)] = value
    return flat


@lru_cache(maxsize=4096)
def fold_key(key: str) -> str:
    """`Sub-Category`, `sub_category` and `subCategory` are one key."""
    return re.sub(r"[\s_\-\ufeff]+", "", key).casefold()


@lru_cache(maxsize=4096)
def known_label(text: str | None, known: tuple[str, ...]) -> str | None:
    """A label in its usual spelling, so that a stray space or capital does not make another group of it."""
    if text is None:
        return None
    tidy = unicodedata.normalize("NFKC", text).strip()
    return next((label for label in known if fold_key(label) == fold_key(tidy.rstrip("."))), tidy)


def read_records(path: Path, columns: Collection[str] = ()) -> list[Record]:
    """Read a table, telling its format from its content.

    Keys that match one of `columns` but for case and separators are renamed to it. `columns` also
    tells a CSV's header from a title above it.
    """
    return list(stream_records(path, columns))


def stream_records(path: Path, columns: Collection[str] = ()) -> Iterator[Record]:
    """`read_records` one at a time. UTF-8 JSON Lines, the form of large files, is never held whole."""
    records = rename_keys(_line_records(path) if _is_plain_lines(path) else _whole_file_records(path, columns), columns)
    if (first := next(records, None)) is None:
        raise InputError(f"{path} holds no rows.", remedy="Check that it is the right file.")
    yield first
    yield from records


def _is_plain_lines(path: Path) -> bool:
    try:
        if not (path.is_file() and _SMALL_FILE_BYTES < path.stat().st_size <= MAX_TABLE_BYTES):
            return False
        with path.open(encoding="utf-8", newline="\n") as file:
            first = file.readline(_SMALL_FILE_BYTES)
            is_lines = first.startswith('{"') and file.read(2) == '{"' and isinstance(json.loads(first), dict)
            while is_lines and file.read(_SMALL_FILE_BYTES):
                pass  # only to learn that all of it is UTF-8
        return is_lines
    except (OSError, ValueError, RecursionError):
        return False


def _line_records(path: Path) -> Iterator[Record]:
    name = str(path)
    with path.open(encoding="utf-8", newline="\n") as file:
        for number, text in enumerate(file, 1):
            for _, value in json_values(text, name, number):
                yield _as_record(value, f"{name}, line {number}")


def _as_record(value: Any, place: str) -> Record:
    if not isinstance(value, dict):
        raise InputError(f"{place}: expected an object with named fields, such as an id; found {str(value)[:40]!r}.")
    return Record(value, place)


def _whole_file_records(path: Path, columns: Collection[str]) -> Iterator[Record]:
    content, suffix = read_bytes(path), Path(path.name.lower().removesuffix(".gz")).suffix
    known = {fold_key(name) for column in columns for name in (column, column.partition(".")[0])}

    def is_column(name: str) -> bool:
        return fold_key(name) in known

    if content.startswith(GZIP_MARK):
        from earmark.loaders.packed import gunzip

        content = gunzip(content, path)
    if content.startswith(b"PAR1"):
        return parquet_records(path, content)
    refuse_other_kinds(content, path)
    text = None if content.startswith(b"PK\x03\x04") else decode_text(content, path)
    if text is not None and (
        suffix in (".json", ".jsonl", ".ndjson") or (re.match(r"\s*[\[{]", text) and suffix not in (".csv", ".tsv"))
    ):
        return _json_records(text, path, is_column, "prediction" in columns)
    from earmark.loaders.grids import delimited_rows, workbook_rows

    rows = workbook_rows(content, path, is_column) if text is None else delimited_rows(text, path, is_column)
    return (Record(row, place) for place, row in rows)


def rename_keys(records: Iterable[Record], columns: Collection[str]) -> Iterator[Record]:
    known = {fold_key(column): column for column in columns}
    renamings: dict[tuple[str, ...], list[str] | None] = {}
    for record in records:
        keys = tuple(record)
        if keys not in renamings:
            names = [known.get(fold_key(key), key) for key in keys]
            twice = [key for key, name in zip(keys, names, strict=True) if names.count(name) > 1]
            if twice:
                raise InputError(f"{record.where}: {name_some(twice)} name the same column.", remedy="Remove one.")
            renamings[keys] = None if names == list(keys) else names
        renamed = renamings[keys]
        yield Record(dict(zip(renamed, record.values(), strict=True)), record.where) if renamed else record


def _json_records(text: str, path: Path, is_column: Callable[[str], bool], has_replies: bool) -> Iterator[Record]:
    values = list(json_values(text, path))
    placed = [(f"{path}, line {line}", value) for line, value in values]
    if len(values) == 1:
        from earmark.loaders.json_tables import JsonTable

        if (rows := JsonTable(path, is_column, has_replies).rows(values[0][1])) is not None:
            placed = [(f"{path}, row {number}", value) for number, value in enumerate(rows, 1)]
    elif has_replies and all(isinstance(v, dict) and len(v) == 1 and not any(map(is_column, v)) for _, v in values):
        # A line of `{id: reply}` for each row.
        placed = [(place, {"id": k, "prediction": v}) for place, value in placed for k, v in value.items()]
    return (_as_record(value, place) for place, value in placed)


def parquet_records(path: Path, content: bytes | None = None) -> Iterator[Record]:
    """A Parquet file's rows, leaving embedded audio unread."""
    from earmark.loaders.packed import parquet_rows

    return (Record(row, f"{path}, row {number}") for number, row in enumerate(parquet_rows(path, content), 1))
