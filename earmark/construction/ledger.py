"""The clips of the build in progress. They lie in a temporary database, so that memory does not grow with them."""

from __future__ import annotations

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from typing import Any

from earmark.loaders import Row

_PAGE = 64
_SCHEMA = """
CREATE TABLE clips (place TEXT PRIMARY KEY, record TEXT);
CREATE TABLE earlier (id TEXT PRIMARY KEY);
CREATE TABLE reviewed (id TEXT, task TEXT, record TEXT);
CREATE INDEX by_clip ON reviewed (id);
CREATE TABLE aside (record TEXT);
CREATE TABLE jobs (key TEXT PRIMARY KEY, record TEXT);
CREATE TABLE notes (kind TEXT, key TEXT, value TEXT, PRIMARY KEY (kind, key));
"""


class Ledger:
    """A clip is a dict whose `place` orders it. Any thread may call."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)  # no name: on disk, and gone when closed
        self._database.executescript(_SCHEMA)
        self._lock = threading.Lock()

    def close(self) -> None:
        self._database.close()

    def ask(self, statement: str, *values: Any) -> list[Any]:
        with self._lock:
            return self._database.execute(statement, values).fetchall()

    def insert(self, statement: str, rows: Iterable[tuple[Any, ...]]) -> None:
        with self._lock:
            self._database.executemany(statement, rows)

    def records(self, table: str, column: str = "rowid") -> Iterator[Row]:
        """A table's records in the order of a unique column. Those already given may be changed meanwhile."""
        last: Any = -1  # SQLite puts numbers before text
        while page := self.ask(
            f"SELECT {column}, record FROM {table} WHERE {column} > ? ORDER BY 1 LIMIT {_PAGE}", last
        ):
            last = page[-1][0]
            yield from (json.loads(record) for _, record in page)

    def count(self, table: str = "clips") -> int:
        return int(self.ask(f"SELECT COUNT(*) FROM {table}")[0][0])

    def __iter__(self) -> Iterator[Row]:
        return self.records("clips", "place")

    def clip(self, place: str) -> Row:
        found: Row = json.loads(self.ask("SELECT record FROM clips WHERE place = ?", place)[0][0])
        return found

    def count_lost(self) -> int:
        """How many clips of the folder's finished set are not among these."""
        held = "SELECT json_extract(record, '$.id') FROM clips"
        return int(self.ask(f"SELECT COUNT(*) FROM earlier WHERE id NOT IN ({held})")[0][0])

    def save(self, clip: Row) -> None:
        self.ask("REPLACE INTO clips VALUES (?, ?)", clip["place"], json.dumps(clip))

    def remove(self, clip: Row) -> None:
        self.ask("DELETE FROM clips WHERE place = ?", clip["place"])

    def leave_out(self, clip: Row, stage: str, reason: str, outcome: str = "set aside") -> None:
        """Record why a clip, or a part of it, is not in the set."""
        where = {key: clip.get(key) for key in ("source", "start", "end")}
        self.ask(
            "INSERT INTO aside VALUES (?)", json.dumps({**where, "stage": stage, "outcome": outcome, "reason": reason})
        )

    def note(self, kind: str, key: str, value: str) -> None:
        self.ask("REPLACE INTO notes VALUES (?, ?, ?)", kind, json.dumps(key), json.dumps(value))

    def noted(self, kind: str, key: str) -> str | None:
        found = self.ask("SELECT value FROM notes WHERE kind = ? AND key = ?", kind, json.dumps(key))
        return json.loads(found[0][0]) if found else None
