"""Reading an unpacked upload as the predictions of one track."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from earmark.apps.tracks import is_tabular, takes_ratings, track_of
from earmark.benchmarks.base import Benchmark
from earmark.errors import InputError, name_some
from earmark.evaluation.folder import RunFolder
from earmark.evaluation.importers import read_predictions
from earmark.evaluation.pieces import as_one
from earmark.evaluation.predictions import FileHints, Predictions
from earmark.loaders.manifests import TABLE_SUFFIXES

_TABLES = {*TABLE_SUFFIXES, ".xlsx", ".gz", ".eval"}
_SPEECH = "*_output.wav"


class NoLayout(InputError):
    """An archive has none of the files that a track is scored from."""

    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path} holds several files, and is no run folder, folder of outputs or submission that can be scored "
            "here.",
            remedy="Upload the file of predictions by itself, or see “What a file needs”.",
        )


class Mixture(InputError):
    """An archive's tables are not one system's replies to one config, whichever track reads them."""


def read_tables(path: Path, hints: FileHints) -> Predictions:
    """A table, or an archive's tables as the parts of one, such as a batch's outputs and its errors."""
    if not path.is_dir():
        return read_predictions(path, hints)
    files = sorted(file for file in path.rglob("*") if file.suffix.lower() in _TABLES and file.is_file())
    if not files or any(path.rglob(_SPEECH)):  # the tables beside speech are its transcripts
        raise NoLayout(path)
    parts = [read_predictions(file, hints) for file in files]
    labels, models = {part.benchmark.label for part in parts}, {part.model for part in parts if part.model}
    for relation, names in (("to", labels), ("of", models)):
        if len(names) > 1:
            cause = f"{path} holds replies {relation} {name_some(sorted(names))}."
            raise Mixture(cause, remedy="Upload them one at a time.")
    return as_one(parts) if len(parts) > 1 else parts[0]


def read_as(track: Benchmark, path: Path, hints: FileHints) -> Predictions:
    if track.scored_audio and not path.is_dir():
        raise InputError(
            f"{track.label} is scored from audio, and {path} is a single file.",
            remedy="Upload a ZIP archive of the system's *_output.wav files, or of its run folder.",
        )
    # In a benchmark's first track, the file tells its own config.
    config = hints.config or (None if track.config == track.configs[0] else track.config)
    hints = replace(hints, benchmark=track.name, config=config)
    if is_tabular(track):
        return read_tables(path, hints)
    if hints.reply_column:
        raise InputError(f"{track.label} has no column of replies to name.", remedy="Clear “Column names”.")
    if path.is_dir() and not any(path.rglob("*.jsonl" if takes_ratings(track) else _SPEECH)):
        raise NoLayout(path)
    return read_predictions(path, hints)


def read_run(folder: RunFolder, tracks: Sequence[Benchmark], hints: FileHints) -> Predictions:
    run, chosen = folder.manifest(), hints.config
    if not track_of(tracks, run["benchmark"], run["config"]) or chosen not in (None, run["config"]):
        asked = name_some((track.for_config(chosen or track.config).label for track in tracks), 10)
        raise InputError(
            f"{folder.path} is a run of {run['benchmark']} ({run['config']}), and not of {asked}.",
            remedy="Choose its benchmark and config, if this page offers them.",
        )
    if hints.id_column or hints.reply_column:
        raise InputError(f"{folder.path} is a run, which names its own columns.", remedy="Clear “Column names”.")
    return read_predictions(folder.path, FileHints())


def with_replies(predictions: Predictions) -> Predictions:
    """Refuses a reading that found ids alone, or replies of another form than its benchmark takes."""
    first = next((record for record in predictions.records if record.get("prediction") is not None), None)
    if first is None:
        raise InputError(f"{predictions.paths[0]} holds no replies.", remedy="Name their column with --reply-column.")
    predictions.benchmark.read_prediction(first["prediction"], first.where)
    return predictions
