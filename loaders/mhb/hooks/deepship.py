"""DeepShip: 3 s segments, copied from a `DeepShip_test` tree or cut from the original recordings."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from earmark.errors import InputError
from earmark.loaders.clips import FileClip
from earmark.loaders.mhb.hooks import clues, cut, files_under, open_recording, the_one, whole_number
from earmark.loaders.mhb.metadata import source_facts
from earmark.loaders.mhb.reconstruct import Fetch
from earmark.loaders.tables import Record

_SEGMENT_SECONDS = 3
_PLACE = re.compile(
    r"(?P<kind>Cargo|Passengership|Tanker|Tug)(?:[/_](?P<folder>\d{8}[a-z]?-\d+))?"
    r"[/_](?P<recording>\d+)(?:\.wav)?(?:[/_](?P<second>\d{5})(?:\.wav)?)?$",
    re.I,
)
_SECOND_KEYS = ("start_second", "start_sec", "start_s", "start_time", "offset_s")
_INDEX_KEYS = ("seg_index", "segment_index", "seg_id", "segment")


class Place(NamedTuple):
    kind: str
    folder: str | None
    recording: str
    second: int


def hook(source: Path, rows: Sequence[Record], segment_hop: int | None = None) -> Fetch:
    by_ending: dict[str, list[Path]] = {}
    for path in files_under(source, ".wav"):
        parts = [part.lower() for part in path.absolute().parts]
        for count in (2, 3, 4):
            by_ending.setdefault("/".join(parts[-count:]), []).append(path)

    def fetch(row: Record) -> bytes:
        place = _place(row, segment_hop)
        recording = "/".join(filter(None, (place.kind, place.folder, f"{place.recording}.wav")))
        names = [recording]
        # The GitHub copy is flat, and holds only recordings named after their folder's number.
        if place.folder and place.folder.rpartition("-")[2] == place.recording:
            names.append(f"{place.kind}/{place.recording}.wav")
        for name in names:
            if segments := by_ending.get(f"{name}/{place.second:05d}.wav".lower()):
                return FileClip(the_one(segments)).read()
        for name in names:
            if originals := by_ending.get(name.lower()):
                with open_recording(path := the_one(originals)) as opened:
                    rate = opened.samplerate
                return cut(path, place.second * rate, _SEGMENT_SECONDS * rate)
        raise InputError(f"neither {recording}/{place.second:05d}.wav nor its recording is in the source.")

    return fetch


def _place(row: Record, segment_hop: int | None) -> Place:
    found = [match for clue in clues(row) if (match := _PLACE.search(clue))]
    # `Tanker_0007` is only an id; a recording is known by its folder or its `.wav`.
    found = [match for match in found if match["folder"] or re.search(r"/\d+\.wav", match.group(), re.I)]
    if not found:
        raise InputError("no meta_data value names a recording, such as Tanker/20170822-133/172736.wav/00027.wav.")
    match = max(found, key=lambda match: bool(match["second"]))
    second = int(match["second"]) if match["second"] else _start_second(row, segment_hop)
    return Place(match["kind"], match["folder"], match["recording"], second)


def _start_second(row: Record, segment_hop: int | None) -> int:
    facts = source_facts(row)
    for value in facts.values():
        if isinstance(value, str) and re.fullmatch(r"\d{5}\.wav", value):
            return int(value[:5])
    for key in (key for key in _SECOND_KEYS if key in facts):
        return whole_number(facts[key], key)
    for key in (key for key in _INDEX_KEYS if key in facts):
        index = whole_number(facts[key], key)
        if isinstance(facts[key], str) and len(facts[key]) == 5:  # a segment's file name, without `.wav`
            return index
        if index and segment_hop is None:
            raise InputError(
                f"{key} {index} starts at {index} s or at {index * _SEGMENT_SECONDS} s, depending on the split's hop.",
                remedy="Choose with `--segment-hop 1` or `--segment-hop 3`.",
            )
        return index * (segment_hop or 0)
    raise InputError("meta_data names the recording but not where the segment starts.")
