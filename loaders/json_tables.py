"""The rows of a table that is one JSON document: a list, any orientation of pandas, or either inside a wrapper."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from earmark.errors import InputError, name_some

KEY_COLUMN = "index"  # holds the keys of a table that is an object of rows, under pandas's name for them
_HOLDERS = ("predictions", "responses", "replies", "outputs", "answers", "results", "preds", "data")


class JsonTable:
    """`is_column` knows the names that a row may have. With `has_replies`, `{id: reply}` is a table too."""

    def __init__(self, name: object, is_column: Callable[[str], bool], has_replies: bool) -> None:
        self.name, self.is_column, self.has_replies = name, is_column, has_replies

    def rows(self, document: Any) -> list[Any] | None:
        """None if the document is a single row."""
        if isinstance(document, list):
            return self._listed(document)
        if not isinstance(document, dict) or not document:
            return None
        data, is_split = document.get("data"), "columns" in document or set(document) == {"name", "index", "data"}
        if is_split and isinstance(data, list) and not any(isinstance(row, dict) for row in data[:1]):
            return self._split(document)
        for shape in (self._by_column, self._side_by_side, self._by_key, self._wrapped, self._replies):
            if (rows := shape(document)) is not None:
                return rows
        return None

    def _listed(self, rows: list[Any]) -> list[Any]:
        """Rows without names take them from a header row, or else are numbered from 0 as in pandas."""
        if not rows or not all(isinstance(row, list) for row in rows):
            return rows
        if all(isinstance(cell, dict) for row in rows for cell in row):  # batches
            return [cell for row in rows for cell in row]
        if sum(isinstance(cell, str) and self.is_column(cell) for cell in rows[0]) > 1:
            return self._named(rows[0], rows[1:])
        is_pairs = self.has_replies and len(rows[0]) == 2
        return self._named([KEY_COLUMN, "prediction"] if is_pairs else list(range(len(rows[0]))), rows)

    def _named(self, columns: Any, rows: list[Any]) -> list[dict[str, Any]]:
        if not isinstance(columns, list) or len(set(map(str, columns))) < len(columns):
            raise InputError(f"{self.name}: the columns must be a list of different names.")
        for number, row in enumerate(rows, 1):
            if not isinstance(row, list) or len(row) != len(columns):
                raise InputError(f"{self.name}, row {number}: expected a list of {len(columns)} cells.")
        return [dict(zip(map(str, columns), row, strict=True)) for row in rows]

    def _split(self, document: dict[str, Any]) -> list[Any]:
        data, keys = document["data"], document.get("index")
        rows = self._named(document["columns"], data) if "columns" in document else [{"prediction": v} for v in data]
        if not isinstance(keys, list):
            return rows
        if len(keys) != len(rows):
            raise InputError(f"{self.name} has {len(keys):,} entries in `index` and {len(rows):,} in `data`.")
        return [{KEY_COLUMN: key, **row} for key, row in zip(keys, rows, strict=True)]

    def _by_column(self, document: dict[str, Any]) -> list[Any] | None:
        """`{column: {key: cell}}`."""
        columns = list(document.values())
        if not all(isinstance(column, dict) for column in columns) or any(map(self.is_column, columns[0])):
            return None
        keys = dict.fromkeys(key for column in columns for key in column)
        is_counted = list(keys) == [str(number) for number in range(len(keys))]
        if any(2 * len(column) <= len(keys) for column in columns) or not (is_counted or self._merit([document])):
            return None
        return [{KEY_COLUMN: key, **{n: cells[key] for n, cells in document.items() if key in cells}} for key in keys]

    def _side_by_side(self, document: dict[str, Any]) -> list[Any] | None:
        """`{column: [cell]}`, perhaps beside a fact or two about the run."""
        lists = {key: value for key, value in document.items() if isinstance(value, list)}
        if len(lists) < 2 or not self._merit([lists]) or self._is_row(document):
            return None
        if any(isinstance(cells[0], dict) and self._merit(cells) > 1 for cells in lists.values() if cells):
            return None
        if len(set(map(len, lists.values()))) > 1:
            raise InputError(f"{self.name}: the lists in {name_some(lists)} differ in length. Even them out.")
        return [dict(zip(lists, cells, strict=True)) for cells in zip(*lists.values(), strict=True)]

    def _by_key(self, document: dict[str, Any]) -> list[Any] | None:
        """`{key: {column: cell}}`."""
        rows = list(document.values())
        if not all(isinstance(row, dict) for row in rows) or any(key in _HOLDERS for key in document):
            return None
        if not (rows[1:] and set(rows[0]).intersection(*rows[1:])) and not all(self._merit([row]) for row in rows):
            return None
        return [{KEY_COLUMN: key, **row} for key, row in document.items()]

    def _wrapped(self, document: dict[str, Any]) -> list[Any] | None:
        """`{"model": ..., "results": TABLE}`, or a table for each task."""
        is_row, tables = self._is_row(document), {}
        for key, value in document.items():
            if isinstance(value, list) and value and isinstance(value[0], dict):
                is_cell = is_row or (self.is_column(key) and key not in _HOLDERS and not self._merit(value))
                if not is_cell or (any(map(_is_id, value[0])) and self._merit(value) > 1):
                    tables[key] = value
            elif key in _HOLDERS and not is_row and isinstance(value, (dict, list)) and (rows := self.rows(value)):
                tables[key] = rows
        if not tables and not is_row:
            inner = [value for key, value in document.items() if isinstance(value, dict) and not self.is_column(key)]
            largest = max(inner, key=len, default={})
            return self.rows(largest) if len(largest) >= len(document) else None
        best = max(map(self._merit, tables.values()), default=0)
        tables = {key: rows for key, rows in tables.items() if 2 * self._merit(rows) > best or not best}
        if 1 < len(tables) < len(document):
            raise InputError(f"{self.name} holds several tables: {name_some(tables)}.", remedy="Keep one.")
        return [row for rows in tables.values() for row in rows] or None

    def _is_row(self, document: dict[str, Any]) -> bool:
        plain = [key for key, value in document.items() if not isinstance(value, (dict, list))]
        return any(map(_is_id, plain)) or sum(map(self.is_column, plain)) > 1

    def _merit(self, rows: list[Any]) -> int:
        return sum(map(self.is_column, rows[0])) if isinstance(rows[0], dict) else -1

    def _replies(self, document: dict[str, Any]) -> list[Any] | None:
        if not self.has_replies or any(self.is_column(key) or _is_id(key) for key in document):
            return None
        return [{"id": key, "prediction": reply} for key, reply in document.items()]


def _is_id(key: str) -> bool:
    return key.lower() in ("id", "uid") or key.endswith(("_id", "Id"))
