"""`earmark merge`: the shards of a run as one run folder."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from earmark.benchmarks.base import Evaluation
from earmark.errors import InputError
from earmark.evaluation.evaluate import evaluate, lacking
from earmark.evaluation.folder import RunFolder
from earmark.evaluation.importers.run import read_run
from earmark.evaluation.kept import Kept, needs_of, write_kept
from earmark.evaluation.pieces import as_one
from earmark.evaluation.returned import Result, returned
from earmark.evaluation.settings import ScoreSettings
from earmark.evaluation.sources import PathLike, as_paths
from earmark.loaders.source import Source
from earmark.support.storage import json_bytes, write_bytes, write_json


def merge(paths: Sequence[PathLike], out: PathLike, **settings: Any) -> Result:
    """Join the shards of a run into the folder `out`, and return the `Result`.

    To resume the merged run, repeat the shards' call without `shard`.
    """
    return returned(merge_shards(as_paths(paths), Path(out), **settings))


def merge_shards(paths: Sequence[Path], out: Path, **given: Any) -> Evaluation:
    folders = [RunFolder.at(path) for path in paths]
    if None in folders:
        raise InputError(
            f"{paths[folders.index(None)]} is not a run folder.", remedy="Give the --out folder of each shard."
        )
    shards, merged, settings = [folder for folder in folders if folder], RunFolder(out), ScoreSettings.parse(given)
    whole = as_one([read_run(shard) for shard in shards])
    unknown = dict(given)
    whole.benchmark.take_options(unknown, "score")
    whole.benchmark.refuse_unknown(unknown)
    kept, needs = (None, []) if settings.regrade else (Kept.read(shards), needs_of(shards))
    with merged.locked():
        if merged.manifest_path.exists():
            raise InputError(f"{out} already holds a run.", remedy="Choose another --out.")
        for shard in shards:
            if (shard.path / "audio").is_dir():
                shutil.copytree(shard.path / "audio", out / "audio", dirs_exist_ok=True)
        write_bytes(
            merged.predictions.path, b"".join(json_bytes(record) for shard in shards for _, record in shard.stored())
        )
        merged.tidy(whole.planned)
        if kept:
            write_kept(merged, kept.method, kept.entries.values(), kept.rulings)
        if whole.run and settings.name:
            whole.run["name"] = settings.name
        write_json(merged.manifest_path, whole.run)  # last, so that a merge cut short can be repeated
        evaluation = evaluate(read_run(merged), settings, Source(), "if needed")
        if (
            not kept
            and evaluation.method
            and (lacks := [flag for flag in needs if flag not in evaluation.method["needs"]])
        ):
            evaluation.result["warnings"].append(lacking(shards, lacks))
        evaluation.keep_in(merged)
    return evaluation
