"""`earmark score` and `earmark merge`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from earmark.benchmarks.registry import Named
from earmark.core.result import Result
from earmark.errors import InputError, SettingError, warned
from earmark.evaluation.across_configs import across_configs
from earmark.evaluation.evaluate import score_folders, score_run
from earmark.evaluation.importers import import_runs
from earmark.runs.folder import RunFolder
from earmark.runs.shards import refuse_gaps_and_overlaps
from earmark.support.own_files import refuse_foreign, write_output
from earmark.support.storage import json_bytes

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]


def score(benchmark: Named, predictions: Paths, **settings: Any) -> Result:
    """Score a prediction file or run folder, and return the `Result`.

    `settings` are the options of `earmark score` as keywords, such as `data_dir`, `judge_model` and `out`.
    """
    return warned(score_paths(benchmark, as_paths(predictions), **settings))


def merge(paths: Paths, out: PathLike, **settings: Any) -> Result:
    """Join the shards of a run into the folder `out`, and return the `Result`.

    To resume the merged run, repeat the shards' call without `shard`.
    """
    return warned(merge_shards(as_paths(paths), out, **settings))


def merge_shards(paths: Sequence[Path], out: PathLike, **given: Any) -> Result:
    if strange := [path for path in paths if not RunFolder.at(path)]:
        raise InputError(f"{strange[0]} is not a run folder.", remedy="Give the --out folder of each shard.")
    if len(paths) == 1 and (only := RunFolder.at(paths[0])):  # `score` takes one shard alone
        refuse_gaps_and_overlaps([only.read()])
    return score_paths(None, paths, out=out, **given)


def score_paths(
    benchmark: Named | None,
    paths: Sequence[Path],
    rows: PathLike | None = None,
    out: PathLike | None = None,
    **given: Any,
) -> Result:
    """One system's result. Several paths are the parts of one config, or of several that pair."""
    paths = [each for path in paths for each in runs_below(path)]
    sheet, folder = (Path(each).expanduser() if each else None for each in (rows, out))
    if sheet:
        refuse_overwriting("--rows", sheet, paths)
    results = results_of(benchmark, paths, given, RunFolder(folder) if folder else None)
    if sheet:
        _write_rows(sheet, results)
    return results[0] if len(results) == 1 else across_configs(results)


def results_of(
    named: Named | None, paths: Sequence[Path], given: Mapping[str, Any], out: RunFolder | None = None
) -> list[Result]:
    """A result for each config that these files or folders answer."""
    given = {key: value for key, value in given.items() if value is not None}
    by_config: dict[str, list[RunFolder]] = {}
    for folder in filter(None, map(RunFolder.at, paths)):
        by_config.setdefault(folder.manifest().config, []).append(folder)
    if by_config and not all(map(RunFolder.at, paths)):
        raise InputError("Give either run folders or prediction files.", remedy="`score --out` makes a file a folder.")
    if out and any((out.path / name).exists() for name in RunFolder.FILES):
        _refuse_other_result(out, paths)
    imported = [] if by_config else import_runs(named, paths, given)
    if out and len(imported or by_config) > 1:
        raise SettingError("--out holds one config's result, and these are several.", remedy="Score each apart.")
    return [score_run(run, given, out) for run in imported] or [
        score_folders(named, folders, given, out) for folders in by_config.values()
    ]


def refuse_overwriting(flag: str, file: Path, inputs: Sequence[Path]) -> None:
    """An output may replace only an earlier output, and never what the command reads."""
    read = [each.resolve() for path in inputs for each in (path, *(path / name for name in RunFolder.FILES))]
    if file.resolve() in read:
        raise SettingError(f"{flag} would overwrite {file}, which is an input.", remedy="Choose another file.")
    refuse_foreign(file)


def _refuse_other_result(out: RunFolder, paths: Sequence[Path]) -> None:
    """Only an earlier scoring of the same file may be replaced, as all that it holds can be made again."""
    if not (RunFolder.at(out.path) and out.manifest().imported_from == paths[0].resolve().name):
        raise InputError(f"{out.path} already holds a run.", remedy="Choose another --out.")


def _write_rows(path: Path, results: Sequence[Result]) -> None:
    records = [{"config": result["config"], **record} for result in results for record in result.records()]
    if path.suffix.lower() == ".csv":
        from earmark.support.sheets import records_as_csv

        write_output(path, records_as_csv(records))
    else:
        write_output(path, b"".join(map(json_bytes, records)))


def as_paths(given: Paths) -> list[Path]:
    listed = [given] if isinstance(given, (str, os.PathLike)) or not isinstance(given, Iterable) else list(given)
    if not listed or not all(isinstance(path, (str, os.PathLike)) for path in listed):
        raise InputError(
            "Give the paths of prediction files or run folders. For replies in memory, use the metric's compute."
        )
    return [Path(path).expanduser() for path in listed]


def runs_below(path: Path) -> list[Path]:
    """The run folders anywhere below a folder that is not one itself; failing that, the path."""

    def naturally(found: Path) -> list[str | int]:  # so that checkpoint 500 comes before 1000
        return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"([0-9]+)", str(found)))]

    is_parent = path.is_dir() and not RunFolder.at(path)
    return (is_parent and sorted((file.parent for file in path.rglob("run.json")), key=naturally)) or [path]
