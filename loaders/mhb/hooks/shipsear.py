"""ShipsEar: 30 s windows every 15 s, from the split's test folder or the official download."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from earmark.errors import InputError
from earmark.loaders.mhb.hooks import clues, cut, files_under, open_recording, the_one, whole_number
from earmark.loaders.mhb.metadata import source_facts
from earmark.loaders.mhb.reconstruct import Fetch
from earmark.loaders.mhb.signals import Shape
from earmark.loaders.tables import Record

_WINDOW_SECONDS, _HOP_SECONDS = 30, 15
_TRAWLER, _TRAWLER_TEST_FROM_SECOND = 28, 125
# The split prefixes a class name; the official download does not.
_RECORDING_ID = re.compile(r"(?:[A-Za-z ]+_)*(\d+)__")


def hook(source: Path, rows: Sequence[Record], index_base: int | None = None) -> Fetch:
    recordings: dict[int, list[Path]] = {}
    for path in files_under(source, ".wav"):
        if (found := _RECORDING_ID.match(path.name)) and not path.stem.lower().endswith("_train"):
            recordings.setdefault(int(found[1]), []).append(path)
    base = _infer_index_base(rows, recordings) if index_base is None else index_base

    def fetch(row: Record) -> bytes:
        return cut(*_window(row, recordings, base))

    return fetch


def _segment(row: Record) -> int:
    return whole_number(source_facts(row).get("seg_index"), "seg_index")


def _window(row: Record, recordings: dict[int, list[Path]], base: int) -> tuple[Path, int, int]:
    """The file, first sample and length of a row's window."""
    named = (str(source_facts(row).get("ori_file_path", "")).replace("\\", "/"), *clues(row))
    found = next(filter(None, (_RECORDING_ID.match(name.rpartition("/")[2]) for name in named)), None)
    if not found:
        raise InputError("meta_data.ori_file_path names no recording id, such as the 15 of Tugboat_15__10_07_13.wav.")
    number = int(found[1])
    if number not in recordings:
        raise InputError(f"recording {number} ({found.string}) is not in the source.")
    excerpts = [path for path in recordings[number] if path.stem.lower().endswith("_test")]
    path = the_one(excerpts or recordings[number])
    with open_recording(path) as recording:
        rate, total = recording.samplerate, recording.frames
    offset = _TRAWLER_TEST_FROM_SECOND if number == _TRAWLER and not excerpts else 0
    start, length = (offset + (_segment(row) - base) * _HOP_SECONDS) * rate, Shape.of(row).length
    # A last window may be shorter, if its row says so. One that would need padding is not guessed at.
    if _segment(row) < base or length != min(_WINDOW_SECONDS * rate, total - start):
        raise InputError(
            f"{path} ({total:,} samples at {rate:,} Hz) has no window {_segment(row)} of {length:,} samples, "
            f"counting from {base}."
        )
    return path, start, length


def _infer_index_base(rows: Sequence[Record], recordings: dict[int, list[Path]]) -> int:
    if any(str(source_facts(row).get("seg_index")).strip("0.") == "" for row in rows):
        return 0

    def fitting(base: int) -> int:
        count = 0
        for row in rows:
            try:
                count += bool(_window(row, recordings, base))
            except InputError:
                continue
        return count

    from_zero, from_one = fitting(0), fitting(1)
    if from_zero == from_one > 0:
        raise InputError(
            "ShipsEar: no seg_index is 0 and the windows fit whether it counts from 0 or from 1, which give different "
            "audio.",
            remedy="Choose with `--index-base 0` or `--index-base 1`.",
        )
    return int(from_one > from_zero)
