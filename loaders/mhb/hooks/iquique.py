"""Iquique: single traces out of SeisBench's HDF5 files, as (components, samples) arrays."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import h5py

from earmark.errors import InputError
from earmark.loaders.mhb.metadata import source_facts
from earmark.loaders.mhb.reconstruct import Fetch
from earmark.loaders.mhb.signals import Shape, Signal
from earmark.loaders.tables import Record, read_records, require
from earmark.loaders.text import read_text
from earmark.loaders.trees import find_root

_NAME_COLUMNS = ("trace_name", "trace_name_original")
_COMPONENT_WORDS = {"vertical": "Z", "up": "Z", "north": "N", "east": "E"}


class Trace(NamedTuple):
    chunk: str
    facts: dict[str, Any]  # its row of metadata.csv


@contextmanager
def hook(source: Path, rows: Sequence[Record], component_order: str | None = None) -> Iterator[Fetch]:
    root = find_root(source.parent if source.is_file() else source, "waveforms*.hdf5")
    chunks = _chunks(root)
    wanted = {str(source_facts(row).get(column)) for row in rows for column in _NAME_COLUMNS}
    index: dict[str, list[Trace]] = {}
    for chunk in chunks:
        if (table := root / f"metadata{chunk}.csv").exists():
            for record in read_records(table, _NAME_COLUMNS):
                require(record, "trace_name")
                for name in {record.get(column) for column in _NAME_COLUMNS} & wanted:
                    index.setdefault(str(name), []).append(Trace(chunk, record))
    with ExitStack() as stack:
        files = {chunk: stack.enter_context(_open(root / f"waveforms{chunk}.hdf5")) for chunk in chunks}

        def fetch(row: Record) -> Signal:
            trace = _find(row, index, chunks)
            return _read(files[trace.chunk], trace.facts, row, component_order)

        yield fetch


def _chunks(root: Path) -> list[str]:
    present = sorted(path.stem.removeprefix("waveforms") for path in root.glob("waveforms*.hdf5"))
    listed = read_text(root / "chunks").split() if (root / "chunks").is_file() else []
    return [chunk for chunk in present if chunk in listed] or present


def _open(path: Path) -> h5py.File:
    try:
        return h5py.File(path, "r", locking=False)
    except OSError as error:
        raise InputError(f"{path} is not a readable HDF5 file ({error}).", remedy="Finish its download.") from None


def _find(row: Record, index: dict[str, list[Trace]], chunks: list[str]) -> Trace:
    facts = source_facts(row)
    name = facts.get("trace_name") or facts.get("trace_name_original")
    if not name:
        raise InputError("meta_data has no trace_name.")
    # Without a row in metadata.csv, the name can still locate the trace by itself.
    traces = index.get(str(name)) or [Trace(chunk, {"trace_name": str(name)}) for chunk in chunks]
    if len(traces) > 1:  # bucket names repeat across chunks; the row's other facts may tell them apart
        traces = [trace for trace in traces if _agrees(facts, {**trace.facts, "trace_chunk": trace.chunk})]
    if len(traces) != 1:
        raise InputError(
            f"the trace {name!r} cannot be placed in one chunk.", remedy="Add trace_chunk to the row's meta_data."
        )
    return traces[0]


def _agrees(ours: dict[str, Any], theirs: dict[str, Any]) -> bool:
    def same(first: Any, second: Any) -> bool:
        try:
            return float(first) == float(second)
        except (TypeError, ValueError):
            return str(first or "") == str(second or "")

    return all(same(ours[key], theirs[key]) for key in (ours.keys() & theirs.keys()) - {"trace_name"})


def _selection(location: str) -> tuple[int | slice, ...]:
    """`3,:3,:15001` as an index. It is parsed, never evaluated."""
    parts = (part.split(":") for part in location.replace(" ", "").split(","))
    return tuple(int(p[0]) if len(p) == 1 else slice(*(int(bound) if bound else None for bound in p)) for p in parts)


def _setting(file: h5py.File, key: str) -> Any:
    if f"data_format/{key}" not in file:
        return None
    value = file[f"data_format/{key}"][()]
    if hasattr(value, "tolist"):
        value = value.tolist()
    parts = value if isinstance(value, list) else [value]
    return (
        "".join(p.decode() if isinstance(p, bytes) else p for p in parts)
        if isinstance(parts[0], (bytes, str))
        else value
    )


def _read(file: h5py.File, facts: dict[str, Any], row: Record, component_order: str | None) -> Signal:
    name = facts["trace_name"]
    block, _, location = name.partition("$")
    try:
        samples: Signal = file["data"][block][_selection(location) if location else ()]
    except (KeyError, ValueError, TypeError, IndexError, OSError) as error:
        raise InputError(f"the trace {name!r} cannot be read from {file.filename} ({error}).") from None
    dimensions = _setting(file, "dimension_order") or "CW"
    if dimensions not in ("CW", "WC") or samples.ndim != 2:
        raise InputError(f"the trace {name!r} has shape {samples.shape} in order {dimensions!r}; CW or WC is needed.")
    samples = samples.T if dimensions == "WC" else samples
    rate = facts.get("trace_sampling_rate_hz") or (1 / float(facts["trace_dt_s"]) if facts.get("trace_dt_s") else None)
    rate, expected = rate or _setting(file, "sampling_rate"), Shape.of(row).rate
    if rate and expected and abs(float(rate) / expected - 1) > 1e-3:
        raise InputError(f"the trace {name!r} is sampled at {float(rate):g} Hz, but its row says {expected:g} Hz.")
    stored = facts.get("trace_component_order") or _setting(file, "component_order")
    return _in_order(samples, stored, component_order or _named_order(row))


def _named_order(row: Record) -> str | None:
    """The order that `channel_detail` gives, such as Z, N, E or HHZ, HHN, HHE."""
    order = ""
    for channel in row["input_ts"].get("channel_detail") or []:
        words = re.findall(r"[A-Za-z]+", str(channel))
        spelled = [_COMPONENT_WORDS[word.lower()] for word in words if word.lower() in _COMPONENT_WORDS]
        coded = [word[-1].upper() for word in words if re.fullmatch(r"(?:[A-Z]{2})?[ZNE]|[zne]", word)]
        order += (spelled or coded or ["?"])[0]
    return order if sorted(order) == ["E", "N", "Z"] else None


def _in_order(samples: Signal, stored: str | None, wanted: str | None) -> Signal:
    if not stored or wanted == "stored" or stored == (wanted or "ZNE"):
        return samples
    if wanted is None:
        raise InputError(
            f"the components are stored as {stored}, SeisBench would return ZNE, and channel_detail names no order.",
            remedy="Choose with `--component-order ZNE` or `--component-order stored`.",
        )
    if sorted(wanted) != sorted(stored) or len(stored) != len(samples):
        raise InputError(f"the components {stored} cannot be put in the order {wanted}.")
    return samples[[stored.index(component) for component in wanted]]
