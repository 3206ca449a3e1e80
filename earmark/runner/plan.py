"""Which rows a run covers."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

from earmark.benchmarks.base import Matching, stamp
from earmark.errors import InputError
from earmark.evaluation.joining import refuse_reserved
from earmark.loaders.clips import without_clips
from earmark.results import Row
from earmark.support.storage import digest

# These describe a row without changing its question, so a run resumes whatever they hold.
_DESCRIPTIVE = ("extra_columns", "set_name")


@dataclass
class Survey:
    """What one pass over the data shows. The rows themselves are not kept."""

    tasks: dict[str, str]  # by uid, in the data's order
    fingerprint: str  # of the rows' text, the same on any machine
    stamp: str  # of the audio files as they lie on this one
    is_sample: bool


def _text_of(row: Row) -> bytes:
    asked = {key: value for key, value in without_clips(row).items() if key not in _DESCRIPTIVE}
    return digest({**asked, "absent": None}).encode()


def fingerprint(rows: Iterable[Row], uids: Iterable[str]) -> str:
    """What `survey` would give for data that held only these rows."""
    text, wanted = hashlib.sha256(), set(uids)
    for row in rows:
        if row["uid"] in wanted:
            text.update(_text_of(row))
    return text.hexdigest()[:24]


def survey(benchmark: Matching, rows: Iterable[Row]) -> Survey:
    tasks: dict[str, str] = {}
    text, audio, is_sample = hashlib.sha256(), hashlib.sha256(), False
    for row in rows:
        if row["uid"] in tasks:
            raise InputError(f"The data holds the id {row['uid']!r} twice.", remedy="Remove one of the rows.")
        tasks[row["uid"]] = benchmark.task_of(refuse_reserved(benchmark, row))
        is_sample |= bool(row.get("is_sample"))
        text.update(_text_of(row))
        audio.update(stamp([row]).encode())
    if not tasks:
        raise InputError("The data has no rows for this config and these filters.")
    return Survey(tasks, text.hexdigest()[:24], audio.hexdigest()[:24], is_sample)


def select(tasks: dict[str, str], limit: int | None, seed: int, shard: list[int] | None) -> list[str]:
    """The uids to run, in the data's order. A limit takes a seeded row from each task in turn."""
    uids = list(tasks)
    if limit is not None:
        turns: dict[str, int] = {}
        order = []
        for lot, uid in sorted((digest([seed, uid]), uid) for uid in uids):
            turns[tasks[uid]] = turns.get(tasks[uid], 0) + 1
            order.append((turns[tasks[uid]], lot, uid))
        chosen = {uid for _, _, uid in sorted(order)[:limit]}
        uids = [uid for uid in uids if uid in chosen]
    return uids[shard[0] :: shard[1]] if shard else uids
