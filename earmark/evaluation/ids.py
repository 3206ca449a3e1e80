"""The rows that an id may mean, once a spreadsheet or a script has changed it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import cached_property

from earmark.loaders import Row

_SHORTEST_TAIL = 8  # of an id that has lost its prefix, so that `03` does not pass for `task_03`


def _loosely(uid: str) -> str:
    """An id as it looks after a spreadsheet has taken its parts for numbers."""
    return re.sub(r"(?<![^/])0*(\d+)(?:\.0+)?(?![^/])", r"\1", uid)


def _file_name(path: str) -> str:
    return re.split(r"[/\\]", path)[-1]


def _tails(name: str) -> Iterator[str]:
    return (name[found.end() :] for found in re.finditer(r"[\W_]+", name) if found.end() < len(name))


class IdIndex:
    def __init__(self, rows: Mapping[str, Row]) -> None:
        self.rows = rows

    @cached_property
    def _names(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for uid, row in self.rows.items():
            parts = _loosely(uid).split("/")
            files = (_file_name(value) for key, value in row.items() if "audio" in key and isinstance(value, str))
            for name in {*("/".join(parts[start:]) for start in range(len(parts))), *files}:
                names.setdefault(name, []).append(uid)
        return names

    @cached_property
    def _by_tail(self) -> dict[str, list[str]]:
        tails: dict[str, list[str]] = {}
        for uid in self.rows:
            for tail in (tail for tail in _tails(uid) if len(tail) >= _SHORTEST_TAIL):
                tails.setdefault(tail, []).append(uid)
        return tails

    def named(self, name: str) -> list[str]:
        """The rows that have this uid, this id or this audio file."""
        if name in self.rows:
            return [name]
        has_extension = re.search(r"\.[A-Za-z]\w{1,3}$", name)
        return self._names.get(_loosely(name)) or (self._names.get(_file_name(name), []) if has_extension else [])

    def within(self, name: str) -> list[str]:
        """Those, or else the rows whose id differs from the name by a prefix or a file's extension."""
        stem = re.sub(r"\.[A-Za-z]\w{1,3}$", "", name)
        for tail in (name, stem, *_tails(name), *_tails(stem)):
            # A bare number ends too many names to mean anything.
            if (tail == name or not tail.isdigit()) and (found := self.named(tail)):
                return found
        return self._by_tail.get(stem) or self._by_tail.get(_file_name(stem), [])
