"""A run in a challenge's layout, in a folder that never holds two systems' outputs for one track."""

from __future__ import annotations

import filecmp
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from earmark.errors import InputError
from earmark.evaluation.predictions import Predictions
from earmark.loaders.json_text import read_json
from earmark.loaders import Row
from earmark.support.storage import digest, inside, write_json

FORMAT_VERSION = 1
MANIFEST = "earmark_submission.json"


def _system(predictions: Predictions) -> str:
    """Equal for runs of one system on any rows, such as a test set and its clean twin."""
    run = dict(predictions.run or {})
    served = [entry.get("served") for entry in (predictions.run.get("history", []) if predictions.run else [])][-1:]
    return digest(
        [
            served,
            *(run.get(key) for key in ("name", "model", "model_stamp", "prompt", "settings")),
            predictions.run and predictions.run["selection"]["seed"],
        ]
    )


def write_submission(predictions: Predictions, rows: Sequence[Row], out: Path) -> None:
    systems = read_json(out / MANIFEST).get("systems", {}) if (out / MANIFEST).exists() else {}
    system = _system(predictions)
    with tempfile.TemporaryDirectory() as scratch:
        predictions.benchmark.write_submission(rows, Path(scratch))
        tracks = sorted(Path(scratch).iterdir())
        for track in tracks:
            if systems.get(track.name) != system and not _is_within(out / track.name, track):
                raise InputError(
                    f"{out / track.name} holds another system's submission.",
                    remedy="Remove it, or choose another --out.",
                )
        write_json(
            out / MANIFEST,
            {"format_version": FORMAT_VERSION, "systems": {**systems, **{track.name: system for track in tracks}}},
        )
        for file in (file for file in Path(scratch).rglob("*") if file.is_file()):
            target = inside(out, file.relative_to(scratch).as_posix())
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(file, target)


def _is_within(old: Path, new: Path) -> bool:
    """Whether all that is at `old` is at `new` too, so that nothing would be lost or mixed."""
    pairs = ((file, new / file.relative_to(old)) for file in (old, *old.rglob("*")) if file.is_file())
    return all(twin.is_file() and filecmp.cmp(file, twin, shallow=False) for file, twin in pairs)
