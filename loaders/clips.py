"""Handles to audio that read nothing until asked, so rows stay light and scoring never touches sound."""

from __future__ import annotations

import hashlib
import os
import stat
import threading
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from earmark.errors import InputError
from earmark.loaders.text import read_bytes
from earmark.support.limits import MAX_AUDIO_BYTES, refuse_expansion
from earmark.support.storage import digest


def file_stamp(path: Path) -> str:
    """Changes whenever the file does, even if its size and modification time were put back."""
    try:
        status = os.lstat(path)
        if is_link := stat.S_ISLNK(status.st_mode):
            status = os.stat(path)
    except OSError:
        return f"{path}:absent"
    folder, name = os.path.split(path)
    is_plain = not is_link and os.path.isabs(folder) and name != ".."
    place = os.path.join(_real_folder(folder), name) if is_plain else path.resolve()
    return f"{place}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


_real_folder = lru_cache(maxsize=256)(os.path.realpath)  # following a path's links costs more than its stat


class Clip(ABC):
    """One audio file, wherever it is kept. Clips can be pickled."""

    @property
    @abstractmethod
    def name(self) -> str:
        """What to call the clip in a message."""

    @abstractmethod
    def read(self) -> bytes:
        """The encoded file. Raises `InputError` if it is absent."""

    @abstractmethod
    def stamp(self) -> str:
        """A cheap value that changes when the content does."""

    def origin(self) -> Clip:
        """The file that this clip is computed from."""
        return self

    def exists(self) -> bool:
        return not self.stamp().endswith(":absent")

    def encoded(self) -> dict[str, Any]:
        """The form that `datasets.Audio` stores."""
        return {"bytes": self.read(), "path": self.file_name()}

    def file_name(self) -> str:
        return os.path.basename(self.name)


@dataclass(frozen=True)
class FileClip(Clip):
    path: Path

    @property
    def name(self) -> str:
        return str(self.path)

    def read(self) -> bytes:
        return read_bytes(self.path, MAX_AUDIO_BYTES)

    def stamp(self) -> str:
        return file_stamp(self.path)

    def encoded(self) -> dict[str, Any]:
        return {"bytes": None, "path": str(self.path.absolute())}


@dataclass(frozen=True)
class BytesClip(Clip):
    content: bytes
    label: str = "audio.wav"

    @property
    def name(self) -> str:
        return self.label

    def read(self) -> bytes:
        return self.content

    def stamp(self) -> str:
        return hashlib.sha256(self.content).hexdigest()


@dataclass(frozen=True)
class ZipClip(Clip):
    archive: Path
    member: str

    @property
    def name(self) -> str:
        return f"{self.archive}/{self.member}"

    def read(self) -> bytes:
        return read_zip_member(self.archive, self.member)

    def stamp(self) -> str:
        return f"{file_stamp(self.archive)}:{self.member}"


def open_zip(archive: Path) -> zipfile.ZipFile:
    """An open archive, shared within this process; do not close it."""
    return _open_zip(archive, file_stamp(archive), os.getpid())


@lru_cache(maxsize=8)
def _open_zip(archive: Path, stamp: str, process: int) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(archive)
    except (zipfile.BadZipFile, OSError) as error:
        raise InputError(f"{archive} is not a readable ZIP archive ({error}).", remedy="Fetch it again.") from None


def read_zip_member(archive: Path, member: str) -> bytes:
    opened = open_zip(archive)
    try:
        info = opened.getinfo(member)
        refuse_expansion(f"{archive}/{member}", info.file_size, info.compress_size, MAX_AUDIO_BYTES)
        return opened.read(info)
    except (KeyError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{archive}: cannot read {member} ({error}).", remedy="Fetch the archive again.") from None


@dataclass(frozen=True)
class ParquetClip(Clip):
    """Audio embedded in a column of a Parquet file."""

    path: Path
    index: int
    column: str = "audio"

    @property
    def name(self) -> str:
        return f"{self.path}, row {self.index + 1}"

    def read(self) -> bytes:
        content: bytes = self.encoded()["bytes"]
        return content

    def stamp(self) -> str:
        return f"{file_stamp(self.path)}:{self.index}"

    def file_name(self) -> str:
        return os.path.basename(self.encoded()["path"] or f"{self.index}")

    def encoded(self) -> dict[str, Any]:
        import pyarrow

        stamp, index = file_stamp(self.path), self.index
        try:
            with _PARQUET_LOCK:
                for group, size in enumerate(_row_group_sizes(self.path, stamp)):
                    if index < size:
                        cell = _audio_column(self.path, stamp, group, self.column)[index].as_py()
                        if isinstance(cell, dict) and cell.get("bytes"):
                            return {"bytes": cell["bytes"], "path": cell.get("path")}
                        break
                    index -= size
        except (pyarrow.ArrowException, OSError, KeyError) as error:
            raise InputError(f"{self.name}: the audio cannot be read ({error}).", remedy="Fetch it again.") from None
        raise InputError(f"{self.name} has no embedded audio.", remedy="Fetch the file again.")


_PARQUET_LOCK = threading.Lock()


@lru_cache(maxsize=16)
def _row_group_sizes(path: Path, stamp: str) -> list[int]:
    import pyarrow.parquet

    metadata = pyarrow.parquet.read_metadata(path)
    return [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)]


@lru_cache(maxsize=2)
def _audio_column(path: Path, stamp: str, group: int, column: str) -> Any:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        return file.read_row_group(group, columns=[column], use_threads=False).column(column)


def map_clips(value: Any, change: Callable[[Clip], Any]) -> Any:
    """A copy of a row, or of any lists and dicts, with every clip in it changed."""
    if isinstance(value, dict):
        return {
            key: inner if inner is None or type(inner) in (str, bool) else map_clips(inner, change)
            for key, inner in value.items()
        }
    if isinstance(value, list):
        return [map_clips(inner, change) for inner in value]
    return change(value) if isinstance(value, Clip) else value


def clips_in(value: Any) -> list[Clip]:
    found: list[Clip] = []
    map_clips(value, found.append)
    return found


def without_clips(value: Any) -> Any:
    return map_clips(value, lambda clip: None)


def audio_sha(row: Any) -> str | None:
    """A hash of all a row's audio, the same wherever the files lie."""
    hashes = [hashlib.sha256(clip.read()).hexdigest() for clip in clips_in(row)]
    return digest(hashes) if hashes else None
