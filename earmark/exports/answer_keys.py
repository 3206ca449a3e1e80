"""An answer key: what scoring needs of a copy of a benchmark, in a folder small enough to go into a Space."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from earmark.benchmarks.base import Benchmark
from earmark.benchmarks.registry import load_benchmark, with_samples
from earmark.errors import InputError, name_some
from earmark.loaders.clips import FileClip, without_clips
from earmark.loaders.json_text import read_json
from earmark.loaders.source import Source
from earmark.loaders.tables import Record
from earmark.loaders.trees import safe_relative
from earmark.loaders import Row
from earmark.support.storage import json_bytes, write_bytes

FORMAT_VERSION = 1
KEY = "earmark_answers.json"


def checked_folders(data: Mapping[str, str | os.PathLike[str]] | None) -> dict[str, Path]:
    """The `data` of `serve` and `space`, as absolute paths."""
    if not isinstance(data := data or {}, Mapping):
        raise InputError("The data must map each benchmark's name to its folder, such as {'mhb': 'data/mhb'}.")
    folders = {name: Path(os.path.abspath(Path(folder).expanduser())) for name, folder in data.items()}
    for name, folder in folders.items():
        if name not in with_samples():
            raise InputError(f"The app has no benchmark {name!r}.", remedy=f"Choose from: {', '.join(with_samples())}.")
        if not folder.exists():
            raise InputError(f"{folder} does not exist.", remedy=f"Give the folder that holds the data of {name}.")
    return folders


def rows_by_config(name: str, folder: Path) -> dict[str, list[Row]]:
    """The rows of every config that a folder holds. It must hold at least one."""
    found, errors = {}, []
    for config in load_benchmark(name).exported_configs(is_sample=True):
        try:
            found[config] = read_references(load_benchmark(name, config), folder)
        except InputError as error:
            errors.append(error)
    if not (found := {config: rows for config, rows in found.items() if rows}):
        raise errors[0] if errors else InputError(f"{folder} holds no rows of {name}.")
    return found


def read_references(benchmark: Benchmark, folder: Path, options: Mapping[str, Any] | None = None) -> list[Row]:
    """Rows to score against, from an answer key or from a whole copy. A key has no `options` to obey."""
    if not (folder / KEY).is_file():
        source = Source(folder, options=options or {})
        return list(source.mark(benchmark.references(source)))
    key = read_json(folder / KEY)
    if not _is_whole(key):
        raise InputError(f"{folder / KEY} is damaged or from a newer Earmark.", remedy="Write the Space again.")
    if key["benchmark"] != benchmark.name:
        raise InputError(f"{folder / KEY} holds the answers of {key['benchmark']}, not of {benchmark.name}.")
    for config, stored in key["rows"].items():
        tasks = benchmark.for_config(config).subsets().get(benchmark.config, ())
        if config == benchmark.config or tasks:
            wanted = (row for row in stored if not tasks or benchmark.task_of(row) in tasks)
            return [_restored(benchmark, row, folder) for row in wanted]
    raise InputError(f"{folder / KEY} has no rows of {benchmark.label}; it has {name_some(key['rows'])}.")


def _is_whole(key: Any) -> bool:
    try:
        if key["format_version"] != FORMAT_VERSION:
            return False
        tracks = {config: load_benchmark(key["benchmark"], config) for config in key["rows"]}
        return all(
            row["uid"] and tracks[config].task_of(row) and all(column in row for column in tracks[config].gold_columns)
            for config, rows in key["rows"].items()
            for row in rows
        )
    except (KeyError, TypeError, AttributeError):
        return False


def _restored(benchmark: Benchmark, row: Row, folder: Path) -> Row:
    named = (column for column in benchmark.scored_audio if row.get(column))
    clips = {column: FileClip(folder / safe_relative(row[column])) for column in named}
    return Record({**row, **clips}, f"{folder / KEY}, row {row['uid']!r}")


def write_key(name: str, rows: Mapping[str, list[Row]], folder: Path, out: Path) -> None:
    """Write `rows_by_config(name, folder)` into `out`, with no audio but what scoring has to hear."""
    stored = {
        config: [_stored(load_benchmark(name, config), row, folder, out) for row in listed]
        for config, listed in rows.items()
    }
    write_bytes(out / KEY, json_bytes({"format_version": FORMAT_VERSION, "benchmark": name, "rows": stored}))


def _stored(benchmark: Benchmark, row: Row, folder: Path, out: Path) -> Row:
    stored: Row = without_clips(row)
    outer = f"{folder.parent}{os.sep}"
    # These two say why a row has no audio, and name the writer's own folders.
    if stored.get("unbuilt"):
        stored["unbuilt"] = "The copy of the data lacked this task's files."
    if absent := stored.pop("absent", None):
        stored.update({"absent": absent.replace(outer, "")} if benchmark.scored_audio else {})
    for column in (column for column in benchmark.scored_audio if row.get(column)):
        # The folders' names are kept, as they tell a dev set from a test set.
        place = row[column].name.removeprefix(outer) if row[column].name.startswith(outer) else f"{row['uid']}.wav"
        stored[column] = safe_relative(f"{column}/{place}")
        write_bytes(out / stored[column], row[column].read())
    return stored
