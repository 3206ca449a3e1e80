"""Writing to disk so that a crash loses nothing finished."""

from __future__ import annotations

import hashlib
import json
import os
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from earmark.errors import InputError
from earmark.redaction import redacted


def cache_home() -> Path:
    """Earmark's folder under `HF_HOME`."""
    default = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "huggingface"
    return Path(os.environ.get("HF_HOME") or default).expanduser() / "earmark"


def digest(value: Any) -> str:
    """A short, stable hash of anything JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:24]


def json_bytes(value: Any, indent: int | None = None) -> bytes:
    """UTF-8 JSON without secrets, ending in a newline. Half a surrogate pair, which models do emit, stays escaped."""
    text = redacted(json.dumps(value, ensure_ascii=False, indent=indent, default=str))
    return text.encode("utf-8", "backslashreplace") + b"\n"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{os.urandom(6).hex()}.part")
    try:
        yield scratch
        os.replace(scratch, path)
    except OSError as error:
        if error.filename in (None, str(scratch)):
            error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def write_json(path: Path, value: Any) -> None:
    write_bytes(path, json_bytes(value, indent=2))


def remove_scratch(folders: Iterable[Path]) -> None:
    """Clear what a killed writer left. Call it only while holding the folders."""
    for folder in folders:
        for scratch in folder.glob("." + "[0-9a-f]" * 12 + ".part"):
            scratch.unlink(missing_ok=True)


def inside(root: Path, relative: str) -> Path:
    """A place to write, refused if a link would carry it out of `root`."""
    path = root / relative
    if not path.parent.resolve().is_relative_to(root.resolve()):
        raise InputError(f"{path} leads out of {root} through a link.", remedy="Replace the link with a folder.")
    return path


@contextmanager
def exclusive(lock_path: Path, refusal: str) -> Iterator[None]:
    """Hold a lock, or fail at once. The system frees it when its holder dies, even by `kill -9`."""
    from filelock import FileLock, Timeout

    lock_path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(lock_path)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(refusal) from None
    try:
        yield
    finally:
        lock.release()


class Journal:
    """An append-only JSON Lines file. Each record reaches the operating system in one write."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.Lock()
        self._own_end = 0  # where the last line that was written here ended
        self._held: int | None = None
        self._is_whole = False  # the last line is known to end in a newline

    def append(self, record: Any) -> None:
        line = json_bytes(record)
        try:
            with self._lock:
                if self._held is not None:
                    self._write(self._held, line)
                    return
            # Opened each time, as the file may be replaced, and outside the lock, for which many threads queue.
            file = self._open()
            try:
                with self._lock:
                    self._write(file, line)
            finally:
                os.close(file)
        except OSError as error:
            error.filename = str(self.path)
            raise

    def _open(self) -> int:
        return os.open(self.path, os.O_RDWR | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o666)

    @contextmanager
    def held_open(self) -> Iterator[None]:
        """For the one process that writes the file. A record then costs one system call instead of four."""
        self._held, self._is_whole = self._open(), False
        try:
            yield
        finally:
            with self._lock:
                os.close(self._held)
                self._held = None

    def _write(self, file: int, line: bytes) -> None:
        end = self._own_end if file == self._held and self._is_whole else os.lseek(file, 0, os.SEEK_END)
        self._is_whole = False
        if end and end != self._own_end:
            os.lseek(file, -1, os.SEEK_END)
            if os.read(file, 1) != b"\n":  # a torn line must not swallow this one
                line = b"\n" + line
        end += len(line)
        while line:
            line = line[os.write(file, line) :]
        self._own_end, self._is_whole = end, True

    def __iter__(self) -> Iterator[tuple[int, dict[str, Any] | None]]:
        """Each line's number and record; None for a line that is torn or damaged."""
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if line.strip():
                    try:
                        record = json.loads(line)
                    except (ValueError, RecursionError):
                        record = None
                    yield number, record if isinstance(record, dict) else None


class Cache:
    """Paid-for answers, kept under `HF_HOME`. `identity` says who answered; a key says what was asked.

    A damaged entry fails its checksum and is simply asked for again.
    """

    FORMAT_VERSION = 1

    def __init__(self, kind: str, identity: Any) -> None:
        folder = cache_home() / kind / f"v{self.FORMAT_VERSION}"
        folder.mkdir(parents=True, exist_ok=True)
        self._journal = Journal(folder / f"{digest(identity)}.jsonl")
        self._read()

    def _read(self) -> None:
        self._entries = {
            entry["key"]: entry.get("value")
            for _, entry in self._journal
            if entry and entry.get("check") == digest([entry.get("key"), entry.get("value")])
        }

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Wait for any other command that is filling this cache, and take in what it paid for."""
        from filelock import FileLock, Timeout

        lock = FileLock(self._journal.path.with_suffix(".lock"))
        try:
            lock.acquire(timeout=1)
        except Timeout:
            print("Waiting for another command that is asking the same model.", file=sys.stderr, flush=True)
            lock.acquire()
        try:
            self._read()
            yield
        finally:
            lock.release()

    def get(self, key: str) -> Any:
        return self._entries.get(key)

    def put(self, key: str, value: Any) -> None:
        self._journal.append({"key": key, "value": value, "check": digest([key, value])})
        self._entries[key] = value
