"""A module per external task, each with a `hook`, and what they share."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import soundfile

from earmark.errors import InputError
from earmark.loaders.audio import encoded, wav_bytes
from earmark.loaders.clips import FileClip
from earmark.loaders.mhb.metadata import source_facts
from earmark.loaders.tables import Record
from earmark.loaders.trees import LocalTree


def files_under(source: Path, suffix: str) -> list[Path]:
    found = [source] if source.is_file() else [source / name for name in sorted(LocalTree(source).names)]
    return [path for path in found if path.suffix.lower() == suffix]


def clues(row: Record) -> Iterator[str]:
    """Text that may name a row's source file: its `meta_data` values, its path, its id."""
    for value in (*source_facts(row).values(), row["input_ts"]["path"], row["id"]):
        if isinstance(value, str):
            yield unicodedata.normalize("NFC", value).replace("\\", "/")


def whole_number(value: Any, key: str) -> int:
    try:
        if float(value).is_integer() and float(value) >= 0:
            return int(float(value))
    except (TypeError, ValueError):
        pass
    raise InputError(f"meta_data.{key} is {value!r}, not a whole number.")


def the_one(paths: Sequence[Path]) -> Path:
    """One of several copies of a file, provided that they are the same."""
    for other in paths[1:]:
        if FileClip(other).read() != FileClip(paths[0]).read():
            raise InputError(
                f"both {paths[0]} and {other} match, and they differ.", remedy="Give a folder that has only one."
            )
    return paths[0]


def open_recording(path: Path) -> soundfile.SoundFile:
    try:
        return soundfile.SoundFile(path)
    except soundfile.SoundFileError:
        raise InputError(f"{path} is empty or not readable audio.", remedy="Fetch it again.") from None


def cut(path: Path, start: int, frames: int) -> bytes:
    """A WAV of some of a recording's samples, bit for bit and in its own sample type."""
    with open_recording(path) as recording:
        if start + frames > recording.frames:
            raise InputError(
                f"{path} has {recording.frames:,} samples, but the row needs {start:,} to {start + frames:,}."
            )
        recording.seek(start)
        rate, subtype = recording.samplerate, recording.subtype
        samples = recording.read(frames, dtype={"FLOAT": "float32", "DOUBLE": "float64"}.get(subtype, "int32"))
    if subtype == "FLOAT":
        return wav_bytes(samples, rate, as_float=True)
    return encoded(samples, rate, "WAV", subtype)
