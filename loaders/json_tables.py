"""The rows of a table that is one JSON object: by column, by id, or inside a wrapper."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from earmark.errors import InputError, name_some

KEY_COLUMN = "index"  # holds the keys of an object of rows, under pandas's name for them
_WRAPPERS = ("predictions", "responses", "replies", "outputs", "answers", "results", "preds", "data", "rows")


@dataclass(frozen=True)
class JsonTable:
    """`is_column` knows the names that a row may have. With a `reply_column`, `{id: reply}` is a table too."""

    name: object
    is_column: Callable[[str], bool]
    reply_column: str | None

    def rows(self, document: Any) -> list[Any]:
        if isinstance(document, list):
            return document
        if not isinstance(document, dict) or self._known(k for k, v in document.items() if isinstance(v, str)) > 1:
            return [document]
        for shape in (self._split, self._by_column, self._as_lists, self._wrapped, self._by_id):
            if rows := shape(document):
                return rows
        return [document] if document else []

    def _known(self, keys: Iterable[str]) -> int:
        return sum(map(self.is_column, keys))

    def _split(self, document: dict[str, Any]) -> list[Any]:
        """`{"columns": [column], "data": [[cell]]}`, which is pandas's `split`."""
        columns, data = document.get("columns"), document.get("data")
        if not (isinstance(columns, list) and isinstance(data, list) and all(isinstance(row, list) for row in data)):
            return []
        keys = document.get("index") or range(len(data))
        return [
            {KEY_COLUMN: key, **dict(zip(map(str, columns), row, strict=False))}
            for key, row in zip(keys, data, strict=False)
        ]

    def _by_column(self, document: dict[str, Any]) -> list[Any]:
        """`{column: {key: cell}}`, which pandas writes by default."""
        keys = next(iter(document.values()), None)
        if not isinstance(keys, dict) or self._known(keys) or not (self._known(document) or "0" in keys):
            return []
        if not all(isinstance(cells, dict) and cells.keys() == keys.keys() for cells in document.values()):
            return []
        return [{KEY_COLUMN: key, **{column: cells[key] for column, cells in document.items()}} for key in keys]

    def _as_lists(self, document: dict[str, Any]) -> list[Any]:
        """`{column: [cell]}`."""
        if self._known(document) < 2 or not all(isinstance(cells, list) for cells in document.values()):
            return []
        if len(set(map(len, document.values()))) > 1:
            raise InputError(f"{self.name}: the lists in {name_some(document)} differ in length. Even them out.")
        return [dict(zip(document, cells, strict=True)) for cells in zip(*document.values(), strict=True)]

    def _wrapped(self, document: dict[str, Any]) -> list[Any]:
        """`{"model": ..., "results": TABLE}`. Of several tables, the one with the most known columns."""
        inner = {
            key: self.rows(value)
            for key, value in document.items()
            if key in _WRAPPERS or (isinstance(value, list) and not self.is_column(key))
        }
        known = {key: self._known(rows[0]) for key, rows in inner.items() if rows and isinstance(rows[0], dict)}
        best = [key for key in known if known[key] == max(known.values())]
        if len(best) > 1:
            raise InputError(f"{self.name} holds several tables: {name_some(best)}.", remedy="Keep one.")
        return inner[best[0]] if best else []

    def _by_id(self, document: dict[str, Any]) -> list[Any]:
        """`{id: row}` or `{id: reply}`."""
        if all(isinstance(row, dict) for row in document.values()):
            return [{KEY_COLUMN: key, **row} for key, row in document.items()]
        if self.reply_column and not self._known(document):
            return [{"id": key, self.reply_column: reply} for key, reply in document.items()]
        return []
