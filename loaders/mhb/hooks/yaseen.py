"""Yaseen: heart sounds copied from the extracted folders, or straight from the RAR archives.

Files are matched by their own names, which are ASCII and unique. The Korean folder names, which differ
by locale and Unicode form, are never used.
"""

from __future__ import annotations

import re
import threading
from collections.abc import Sequence
from pathlib import Path

from earmark.errors import InputError
from earmark.loaders.clips import FileClip
from earmark.loaders.mhb.hooks import clues, files_under, the_one
from earmark.loaders.mhb.reconstruct import Fetch
from earmark.loaders.rar import list_rar, read_rar
from earmark.loaders.tables import Record

_RECORDING = re.compile(r"(?<![A-Za-z])(AS|MR|MS|MVP|N)_(\d{3})(?!\d)", re.I)


def hook(source: Path, rows: Sequence[Record]) -> Fetch:
    loose: dict[str, list[Path]] = {}
    for path in files_under(source, ".wav"):
        loose.setdefault(path.name.lower(), []).append(path)
    archives = _Archives(files_under(source, ".rar"))

    def fetch(row: Record) -> bytes:
        name = _recording_name(row)
        copies = loose.get(name.lower(), [])
        if whole := [path for path in copies if path.stat().st_size]:
            return FileClip(the_one(whole)).read()
        if (content := archives.read(name.lower())) is not None:
            return content
        if copies:
            raise InputError(
                f"{copies[0]} is empty, as p7zip leaves them.", remedy="Give the RAR archives, or extract with unar."
            )
        raise InputError(f"{name} is not in the source. {' '.join(archives.problems)}".strip())

    return fetch


def _recording_name(row: Record) -> str:
    for pattern in (re.compile("New_" + _RECORDING.pattern.removeprefix("(?<![A-Za-z])"), re.I), _RECORDING):
        for clue in clues(row):
            if found := pattern.search(clue.rpartition("/")[2]):
                return f"New_{found[1].upper()}_{found[2]}.wav"
    raise InputError("neither meta_data, path nor id names a recording such as New_AS_001.wav.")


class _Archives:
    """Unpacks each archive once, and only when a file in it is needed."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.homes: dict[str, Path] = {}
        self.problems: list[str] = []
        for path in paths:
            try:
                self.homes.update(dict.fromkeys(list_rar(path), path))
            except InputError as error:
                self.problems.append(str(error))
        self._locks = {path: threading.Lock() for path in paths}
        self._unpacked: dict[Path, dict[str, bytes] | InputError] = {}

    def read(self, name: str) -> bytes | None:
        if (path := self.homes.get(name)) is None:
            return None
        with self._locks[path]:
            if path not in self._unpacked:
                try:
                    self._unpacked[path] = read_rar(path)
                except InputError as error:
                    self._unpacked[path] = error
        files = self._unpacked[path]
        if isinstance(files, InputError):
            raise InputError(str(files))
        return files[name]
