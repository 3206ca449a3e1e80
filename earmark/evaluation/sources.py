"""Scoring what is on disk: prediction files, run folders and shards."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from earmark.benchmarks.base import Evaluation
from earmark.benchmarks.registry import benchmark_class
from earmark.errors import InputError, SettingError, name_some, warn
from earmark.evaluation.evaluate import Graded, Reuse, evaluate
from earmark.evaluation.folder import RunFolder
from earmark.evaluation.importers import read_predictions
from earmark.evaluation.pieces import gathered
from earmark.evaluation.predictions import FileHints, Predictions
from earmark.evaluation.returned import Result, returned
from earmark.evaluation.settings import ScoreSettings
from earmark.evaluation.setups import name_apart
from earmark.loaders.source import Source
from earmark.results import Figures
from earmark.settings import changed, is_set, take
from earmark.support.storage import json_bytes, write_bytes

PathLike = str | os.PathLike[str]


def as_paths(given: PathLike | Iterable[PathLike]) -> list[Path]:
    listed = [given] if isinstance(given, (str, os.PathLike)) or not isinstance(given, Iterable) else list(given)
    if not listed or not all(isinstance(path, (str, os.PathLike)) for path in listed):
        raise InputError(
            "Give the paths of prediction files or run folders. For replies in memory, use the metric's compute."
        )
    return [Path(path).expanduser() for path in listed]


def _naturally(path: Path) -> list[str | int]:
    """So that checkpoint 500 comes before 1000."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"([0-9]+)", str(path)))]


def _runs_below(path: Path) -> list[Path]:
    """The run folders anywhere below a folder that is not one itself; failing that, the path."""
    found = (
        sorted((file.parent for file in path.rglob("run.json")), key=_naturally)
        if path.is_dir() and not RunFolder.at(path)
        else []
    )
    return found or [path]


def evaluate_paths(
    paths: Sequence[Path],
    benchmark: str | None = None,
    *,
    is_one_system: bool = False,
    reuse: Reuse = "always",
    config: str | None = None,
    **given: Any,
) -> list[Graded]:
    """An evaluation for each run or file, each with a name of its own. Pieces of one run make one.

    Among runs of several benchmarks, each takes the options that it has, and the data is that of `benchmark`.
    """
    benchmark = benchmark and benchmark_class(benchmark).name
    source = take(Source, given)
    hints = take(FileHints, given, benchmark=benchmark, config=config, options=given)
    settings = ScoreSettings.parse(given)
    sets = gathered([read_predictions(each, hints) for path in paths for each in _runs_below(path)], is_one_system)
    hinted = [setting.in_both_spellings for setting, _ in changed(hints)]
    if hinted and all(predictions.run for predictions in sets):
        warn(f"{name_some(hinted)} describes a prediction file, and changes nothing for a run folder.")
    names = {predictions.benchmark.name for predictions in sets}
    if benchmark and (names - {benchmark} if is_one_system else benchmark not in names):
        stranger = next(predictions for predictions in sets if predictions.benchmark.name != benchmark)
        raise InputError(f"{stranger.paths[0]} is a run of {stranger.benchmark.name}, not {benchmark}.")
    if (source.data_dir or source.revision or config) and len(names) > 1 and not benchmark:
        raise InputError(
            f"These are runs of {name_some(sorted(names))}.", remedy="Say whose data you name, with --benchmark."
        )
    _refuse_unused(sets, settings, is_one_system)
    evaluations = []
    for predictions in sets:
        is_meant = benchmark in (None, predictions.benchmark.name)
        if config and is_meant:
            predictions.benchmark = predictions.benchmark.for_config(config)
        evaluations.append(
            evaluate(predictions, settings, replace(source, commits={}) if is_meant else Source(), reuse)
        )
    name_apart(evaluations)
    return evaluations


def _refuse_unused(sets: Sequence[Predictions], settings: ScoreSettings, is_one_system: bool) -> None:
    known = {option.name for each in sets for option in each.benchmark.options if option.stage != "run"}
    sets[0].benchmark.refuse_unknown({name: value for name, value in settings.options.items() if name not in known})
    if settings.name and len(sets) > 1 and not is_one_system:
        raise SettingError("--name labels one run, and there are several.", remedy="Give it to `earmark run` instead.")


def combined_result(evaluations: Sequence[Evaluation]) -> Figures:
    if len(evaluations) == 1:
        return evaluations[0].result
    result = evaluations[0].benchmark.combine(evaluations)
    if result is None:
        configs = name_some(evaluation.benchmark.config for evaluation in evaluations)
        raise InputError(f"These runs are of different configs ({configs}).", remedy="Score them one at a time.")
    return result


def score_paths(benchmark: str, paths: Sequence[Path], rows: PathLike | None = None, **settings: Any) -> Evaluation:
    """`earmark score`. The evaluation has the verdicts of every config that was paired."""
    inputs = [file.resolve() for path in paths for file in (path, *(path / name for name in RunFolder.FILES))]
    if rows and Path(rows).resolve() in inputs:
        raise SettingError(f"--rows would overwrite {rows}, which is being scored.", remedy="Choose another file.")
    evaluations = evaluate_paths(paths, benchmark, is_one_system=True, reuse="never", **settings)
    is_relabelled = any(is_set(settings.get(key)) for key in ("config", "name"))
    for evaluation in (
        evaluations if len(paths) == len(evaluations) and all(map(RunFolder.at, paths)) and not is_relabelled else ()
    ):
        _keep_if_paid_for(evaluation)
    result = combined_result(evaluations)
    if rows:
        _write_rows(Path(rows), evaluations)
    verdicts = [verdict for evaluation in evaluations for verdict in evaluation.verdicts]
    return Evaluation(evaluations[0].benchmark.for_config(result["config"]), verdicts, result, evaluations[0].name)


def _keep_if_paid_for(evaluation: Graded) -> None:
    """A run that is judged or rated afterwards keeps those verdicts, unless they are poorer than its own."""
    folder = RunFolder.at(evaluation.path) if evaluation.path else None
    if folder and evaluation.method and evaluation.method["needs"]:
        with suppress(OSError, InputError), folder.locked():  # it may be read-only, or running
            evaluation.keep_in(folder)


def _write_rows(path: Path, evaluations: Sequence[Evaluation]) -> None:
    records = [{"config": e.benchmark.config, **verdict.record()} for e in evaluations for verdict in e.verdicts]
    if path.suffix.lower() == ".csv":
        from earmark.support.sheets import records_as_csv

        write_bytes(path, records_as_csv(records))
    else:
        write_bytes(path, b"".join(map(json_bytes, records)))


def score(benchmark: str, predictions: PathLike | Sequence[PathLike], **settings: Any) -> Result:
    """Score a prediction file or run folder, and return the `Result`.

    `settings` are the options of `earmark score` as keywords, such as `data_dir`, `sample` and `judge_model`.
    """
    return returned(score_paths(benchmark, as_paths(predictions), **settings))
