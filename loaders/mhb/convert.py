"""`earmark convert`: `wav_input/` folders and `wav_data.jsonl`."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from earmark.calls import progress_bar
from earmark.errors import InputError
from earmark.loaders.audio import wav_bytes
from earmark.loaders.mhb.metadata import COLUMNS, METADATA, signal_path
from earmark.loaders.mhb.signals import is_sound
from earmark.loaders.mhb.sound import SignalClip
from earmark.loaders.mhb.store import Store
from earmark.loaders.source import Source
from earmark.loaders.tables import Record, nested, read_records
from earmark.storage import exclusive, inside, json_bytes, remove_scratch, replacing, write_bytes

_TASKS_THAT_LOSE_CHANNEL_DETAIL = ("Iquique", "RadSeg", "RadioML")
_FILES_PER_JOB = 16

Job = tuple[SignalClip, Path]
Outcome = tuple[int, int] | str  # length and rate, or what went wrong


def wav_path(row: Record) -> str:
    path = PurePosixPath(signal_path(row)).with_suffix(".wav")
    folders = ["wav_input" if part == "raw_input" else part for part in path.parent.parts]
    return "/".join([*folders, *([] if "wav_input" in folders else ["wav_input"]), path.name])


def convert(data_dir: Path, workers: int | None = None, progress: bool = False) -> dict[str, Any]:
    """Convert every non-WAV row that is at hand. A row that is not keeps its old fields in wav_data.jsonl."""
    store = Store(Source(data_dir.expanduser().absolute()))
    root = store.own_root
    if root is None:
        raise InputError(f"{data_dir} is in the Hub's cache, which is not to be written in. Download with --local-dir.")
    tasks = sorted({row["task_name"] for row in store.rows if not is_sound(signal_path(row))})
    unbuilt = dict(store.unbuilt(tasks))
    rows = [row for row in store.rows if not is_sound(signal_path(row))]
    at_hand = [row for row in rows if row["task_name"] not in unbuilt or store.file(row).exists()]
    _refuse_shared_targets(at_hand)
    jobs = [(SignalClip.of(row, store.file(row)), inside(root, wav_path(row))) for row in at_hand]
    outcomes: dict[str, Outcome] = {}
    with exclusive(root / ".convert.lock", f"Another process is converting {root}. Wait for it."):
        remove_scratch({root, *(target.parent for _, target in jobs)})
        with (
            _converted(jobs, workers or os.cpu_count() or 1) as done,
            progress_bar("Converting", len(jobs), progress) as advance,
        ):
            for row, outcome in zip(at_hand, done, strict=True):
                outcomes[row["uid"]] = outcome
                advance()
        _write_index(store, root, outcomes)
    problems = [outcome for outcome in outcomes.values() if isinstance(outcome, str)]
    return {
        "rows": len(store.rows),
        "converted": len(outcomes) - len(problems),
        "failed": len(rows) - len(outcomes) + len(problems),
        "problems": problems,
        "warnings": list(unbuilt.values()),
    }


def _refuse_shared_targets(rows: Sequence[Record]) -> None:
    owners: dict[str, Record] = {}
    for row in rows:
        owner = owners.setdefault(wav_path(row), row)
        if signal_path(owner) != signal_path(row):
            raise InputError(f"{owner.where} and {row.where} would both become {wav_path(row)}. Rename one file.")


def _convert_one(job: Job) -> Outcome:
    clip, target = job
    try:
        samples, rate = clip.sound()
    except InputError as error:
        return str(error)
    write_bytes(target, wav_bytes(samples, rate))
    return len(samples), rate


@contextmanager
def _converted(jobs: Sequence[Job], workers: int) -> Iterator[Iterator[Outcome]]:
    workers = min(workers, len(jobs) // (4 * _FILES_PER_JOB))
    if workers < 2:
        yield map(_convert_one, jobs)
        return
    from concurrent.futures import ProcessPoolExecutor

    pool = ProcessPoolExecutor(workers, initializer=_die_with_parent)
    try:
        yield pool.map(_convert_one, jobs, chunksize=_FILES_PER_JOB)
    finally:
        pool.shutdown(cancel_futures=True)


def _die_with_parent() -> None:
    """A worker left behind by `kill -9` would hold the folder's lock for ever."""
    import multiprocessing
    import signal
    import threading

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to report
    threading.Thread(target=watch, daemon=True).start()


def _write_index(store: Store, root: Path, outcomes: dict[str, Outcome]) -> None:
    with replacing(root / "wav_data.jsonl") as scratch, scratch.open("wb") as file:
        for row, record in zip(store.rows, read_records(root / METADATA, COLUMNS), strict=True):
            if isinstance(outcome := outcomes.get(row["uid"]), tuple):
                changed = {"path": wav_path(row), "length": outcome[0], "num_channel": 1, "fs": outcome[1]}
                if row["task_name"] in _TASKS_THAT_LOSE_CHANNEL_DETAIL:
                    changed["channel_detail"] = []
                record.update(data_type="wav", input_ts={**nested(record, "input_ts"), **changed})
            file.write(json_bytes(record))
