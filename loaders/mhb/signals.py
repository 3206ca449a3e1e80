"""Signal files as (time, channels) arrays, exactly as stored and checked against their row."""

from __future__ import annotations

import io
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from earmark.errors import InputError
from earmark.loaders.audio import audio_info, decode_exactly
from earmark.loaders.mhb.tasks import task_facts
from earmark.loaders.text import decode_text

Signal = NDArray[Any]

_GAPS = frozenset(("", "x", "na", "n/a", "null", "none", "-", "?"))


class Shape(NamedTuple):
    """What a row says of its signal."""

    length: int
    channels: int
    rate: float | None = None
    is_iq: bool = False

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> Shape:
        facts = row["input_ts"]
        rate = None if facts.get("fs") is None else float(facts["fs"])
        return cls(
            int(float(facts["length"])),
            int(float(facts["num_channel"])),
            rate,
            task_facts(row["task_name"]).is_iq,
        )


def is_sound(name: str) -> bool:
    return name.lower().endswith((".wav", ".flac"))


def read_signal(content: bytes, name: str, shape: Shape) -> Signal:
    """Gaps are NaN. A complex file stays complex."""
    if content.startswith(b"\x93NUMPY") or name.lower().endswith(".npy"):
        return _orient(_read_npy(content, name), name, shape, is_table=False)
    if is_sound(name):
        check_sound(content, name, shape)
        return decode_exactly(content, name)
    return _orient(_without_padding(_read_csv(content, name), shape), name, shape, is_table=True)


def check_sound(content: bytes, name: str, shape: Shape) -> None:
    info = audio_info(content, name)
    # `length` may count the samples of all channels together.
    fits = info.channels == shape.channels and shape.length in (info.frames, info.frames * info.channels)
    if not fits or abs(info.rate - (shape.rate or info.rate)) >= 1:
        raise InputError(
            f"{name} has {info.frames:,} samples in {info.channels} channels at {info.rate:,} Hz, but its row says "
            f"{shape.length:,} in {shape.channels} at {shape.rate or info.rate:,g} Hz.",
            remedy="Fetch or rebuild it again.",
        )


def as_real_columns(signal: Signal) -> Signal:
    """Each complex channel as two real ones, I then Q, since Arrow has no complex numbers."""
    return np.ascontiguousarray(signal).view(signal.real.dtype) if np.iscomplexobj(signal) else signal


def _read_npy(content: bytes, name: str) -> Signal:
    try:
        array: Signal = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)  # type: ignore[no-untyped-call, unused-ignore]
    except (ValueError, EOFError, MemoryError, OverflowError) as error:
        raise InputError(
            f"{name} is not a plain NPY array ({error}). Pickles are never loaded; fetch it again."
        ) from None
    if array.dtype.kind not in "biufc":
        raise InputError(f"{name} holds {array.dtype} values, not numbers.", remedy="Save it as a numeric array.")
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def _read_csv(content: bytes, name: str) -> Signal:
    import pyarrow.csv

    text = decode_text(content, name).rstrip()
    if not text:
        raise InputError(f"{name} is empty.", remedy="Fetch it again.")
    columns = [str(column) for column in range(text.partition("\n")[0].count(",") + 1)]
    try:
        table = pyarrow.csv.read_csv(
            pyarrow.BufferReader(text.encode()),
            pyarrow.csv.ReadOptions(column_names=columns, use_threads=False),
            pyarrow.csv.ParseOptions(ignore_empty_lines=len(columns) > 1),  # in one column, a blank line is a gap
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(columns, "float64"), null_values=["", "X", "x"]),
        )
        return np.column_stack([_with_gaps(column.combine_chunks()) for column in table.columns])
    except pyarrow.ArrowInvalid:
        pass
    return _read_untidy_csv(text.splitlines(), name)


def _with_gaps(column: Any) -> Signal:
    """Straight from Arrow's buffers, because `to_numpy` imports pandas."""
    validity, values = column.buffers()
    samples: Signal = np.frombuffer(values, np.float64, len(column))
    if not column.null_count:
        return samples
    return np.where(
        np.unpackbits(np.frombuffer(validity, np.uint8), count=len(column), bitorder="little"), samples, np.nan
    )


def _read_untidy_csv(lines: list[str], name: str) -> Signal:
    delimiter = next((mark for mark in ";\t," if mark in lines[-1]), None)
    steps: list[list[complex]] = []
    for number, line in enumerate(lines, 1):
        cells = line.replace(",", ".").split(delimiter) if delimiter in (";", "\t") else line.split(delimiter)
        try:
            step = [_number(cell) for cell in cells or [""]]
        except ValueError:
            if not steps and number <= 3:
                continue  # a title or a header
            raise InputError(
                f"{name}, line {number}: {line[:40]!r} is not a row of numbers. Mark a gap with X."
            ) from None
        if not line.strip() and (not steps or len(steps[0]) > 1):
            continue
        if steps and len(step) != len(steps[0]):
            raise InputError(
                f"{name}, line {number}: {len(step)} columns, after rows of {len(steps[0])}.", remedy="Repair it."
            )
        steps.append(step)
    return np.array(steps, ndmin=2)


def _number(cell: str) -> complex:
    cell = cell.strip().strip('"').lower()
    if cell in _GAPS:
        return float("nan")
    return (
        complex(re.sub(r"i(?=\)?$)", "j", cell).replace(" ", "")) if re.search(r"[\d.][ij]\)?$", cell) else float(cell)
    )


def _without_padding(table: Signal, shape: Shape) -> Signal:
    """A spreadsheet may add an empty last column or empty rows. They are gaps only if the row counts them."""
    if table.shape[1] == shape.channels + 1 and np.isnan(table[:, -1]).all():
        table = table[:, :-1]
    if len(table) > shape.length and (filled := ~np.isnan(table).all(axis=1)).sum() == shape.length:
        table = table[filled]
    return table


def _orient(array: Signal, name: str, shape: Shape, is_table: bool) -> Signal:
    stored = array.shape
    while array.ndim > 2 and 1 in array.shape:
        array = array.squeeze(array.shape.index(1))
    if array.ndim == 1:
        array = array[:, None]
    if array.ndim == 2:
        if array.shape[0] == array.shape[1] > 1 and not is_table and _fits(array, shape):
            raise InputError(
                f"{name} is square, {stored}, so time could be either axis.", remedy="Save it as CSV, a step per line."
            )
        for candidate in (array, array.T):
            if _fits(candidate, shape):
                return np.ascontiguousarray(candidate)
        for candidate in (array, array.T):
            if candidate.shape == (shape.length, shape.channels + 1) and not np.iscomplexobj(candidate):
                return _without_time_column(candidate, name)
    raise InputError(
        f"{name} has shape {stored}, but its row says {shape.length:,} steps in {shape.channels} channels.",
        remedy="Fetch or rebuild it again.",
    )


def _fits(array: Signal, shape: Shape) -> bool:
    steps, columns = array.shape
    # A row may count an IQ pair as one channel or as two, whichever way the file stores it.
    if np.iscomplexobj(array):
        counts = (columns, 2 * columns)
    else:
        counts = (columns, 1 if shape.is_iq and columns == 2 else columns)
    return bool(steps == shape.length and shape.channels in counts)


def _without_time_column(array: Signal, name: str) -> Signal:
    rising = np.flatnonzero((np.diff(array, axis=0) >= 0).all(axis=0) & (array[-1] > array[0]))
    if len(rising) != 1:
        raise InputError(
            f"{name} has one column more than its row's num_channel, and {len(rising)} of them could be time.",
            remedy="Remove the extra column, or correct num_channel.",
        )
    return np.delete(array, rising[0], axis=1)
