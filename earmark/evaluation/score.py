"""`earmark score` and `earmark merge`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from earmark.benchmarks.registry import Named, configs, load_benchmark
from earmark.core import marks
from earmark.core.benchmark import Benchmark, Filter, filtered
from earmark.core.result import Result
from earmark.core.run import Run
from earmark.errors import InputError, SettingError, name_some, warned
from earmark.evaluation.importers import import_run
from earmark.evaluation.predictions import FileHints
from earmark.loaders.source import Source
from earmark.runs import legacy, rescoring
from earmark.runs.folder import RunFolder
from earmark.runs.shards import as_one, differences, refuse_gaps_and_overlaps
from earmark.scoring.grading import Graded, grade, reuse, storable
from earmark.scoring.settings import ScoreSettings
from earmark.scoring.summary import summarise
from earmark.settings import checked, refuse_unknown
from earmark.support.storage import json_bytes, write_bytes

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
    """One system's result. Several paths are the parts of one config, or a folder for each of several configs."""
    paths = [each for path in paths for each in runs_below(path)]
    sheet, folder = (Path(each).expanduser() if each else None for each in (rows, out))
    inputs = [file.resolve() for path in paths for file in (path, *(path / name for name in RunFolder.FILES))]
    if sheet and sheet.resolve() in inputs:
        raise SettingError(f"--rows would overwrite {rows}, which is being scored.", remedy="Choose another file.")
    by_config: dict[str | None, list[Path]] = {}
    for path in paths:
        by_config.setdefault(found.manifest().config if (found := RunFolder.at(path)) else None, []).append(path)
    if len(by_config) > 1 and None in by_config:
        raise InputError("Give either run folders or prediction files.", remedy="`score --out` makes a file a folder.")
    if len(by_config) > 1 and folder:
        raise SettingError("--out holds one config's result, and these are several.", remedy="Score each apart.")
    results = [
        result_of(benchmark, group, given, RunFolder(folder) if folder else None) for group in by_config.values()
    ]
    if sheet:
        _write_rows(sheet, results)
    return results[0] if len(results) == 1 else _across_configs(results)


def result_of(
    named: Named | None, paths: Sequence[Path], given: Mapping[str, Any], out: RunFolder | None = None
) -> Result:
    """With nothing `given`, a folder has the result that it holds, in every command."""
    given = {key: value for key, value in given.items() if value is not None}
    folders = list(filter(None, map(RunFolder.at, paths)))
    if out and any((out.path / name).exists() for name in RunFolder.FILES):
        _refuse_other_result(out, paths)
    if not folders:
        return _graded(import_run(named, paths, given), given, out)
    benchmark = _benchmark_of(folders[0], named, given)
    is_same = benchmark.card.file == folders[0].manifest().benchmark_file
    is_plain = is_same and given.keys() <= {"progress", "config"}
    if is_plain and len(folders) == 1 and not out and (stored := folders[0].result()):
        return stored
    if hints := checked(FileHints, given):
        raise SettingError(f"A run folder does not take {name_some(hints)}.", remedy="Leave it out.")
    return _graded(as_one([folder.read(benchmark) for folder in folders]), given, out, is_plain)


def _benchmark_of(folder: RunFolder, named: Named | None, given: Mapping[str, Any]) -> Benchmark:
    manifest = folder.manifest()
    if named is None or named == manifest.benchmark:
        own = folder.benchmark(manifest)
    elif (name := configs(named)[0].name) == manifest.benchmark:
        own = load_benchmark(named, manifest.config)
    else:
        raise InputError(f"{folder.path} is a run of {manifest.benchmark}, not {name}.")
    if given.get("config") and load_benchmark(own.card.file or own.name, given["config"]).config != own.config:
        raise SettingError(f"{folder.path} is a run of {own.label}.", remedy="Leave out --config.")
    return own


def _refuse_other_result(out: RunFolder, paths: Sequence[Path]) -> None:
    """Only an earlier scoring of the same file may be replaced, as all that it holds can be made again."""
    if not (RunFolder.at(out.path) and out.manifest().imported_from == paths[0].resolve().name):
        raise InputError(f"{out.path} already holds a run.", remedy="Choose another --out.")


def score_run(run: Run, given: Mapping[str, Any]) -> Result:
    """For replies that are in memory."""
    return _graded(run, given, None)


def _graded(run: Run, given: Mapping[str, Any], out: RunFolder | None, is_plain: bool = False) -> Result:
    benchmark, folders = run.benchmark, list(filter(None, map(RunFolder.at, run.paths)))
    own = (benchmark.data.settings, benchmark.grader.settings)
    refuse_unknown({**given, "config": None}, benchmark.label, ScoreSettings, Source, FileHints, Filter, *own)
    settings, source = ScoreSettings.parse(benchmark, given), benchmark.source(given)
    if not folders:
        return _saved(run := _labelled(run, settings, source), grade(run, settings), out)
    kept = rescoring.kept(_with_data(run, settings, source) if _lacks_verdicts(folders) else run)
    if is_plain and kept and not kept.verdicts and len(folders) == 1 and not out:
        return legacy.figures_alone(folders[0], _with_data(run, settings, source))
    if is_plain and kept and kept.verdicts and (kept.method.needs or _is_whole(run, kept)):
        settings = replace(settings, failed=kept.method.scoring.get("failed"))
        run = _with_data(run, settings, source) if settings.failed else run
        return _saved(run, reuse(run, kept, settings.failed), out)
    run = _labelled(_with_data(run, settings, source), settings, source)
    graded = grade(run, settings, kept)
    result = _saved(run, graded, out)
    is_paid_for = graded.method.needs and (settings.judging.judge_model or settings.options)
    if is_paid_for and len(folders) == 1 and not (out or checked(Filter, given)):
        unnamed = msgspec.structs.replace(run.manifest, name=folders[0].manifest().name)
        stored = summarise(replace(run, manifest=unnamed), graded) if settings.name else result
        with suppress(OSError, InputError), folders[0].locked():  # it may be read-only, or running
            rescoring.save(folders[0], graded, stored, kept)
    return result


def _lacks_verdicts(folders: Sequence[RunFolder]) -> bool:
    return not all(folder.header() for folder in folders)


def _is_whole(run: Run, kept: Graded) -> bool:
    return not any(each.failure for each in reuse(run, kept, None).verdicts if run.replies[each.uid].state != "failed")


def _with_data(run: Run, settings: ScoreSettings, named: Source) -> Run:
    """The folder's run with its data, if the user names some or the grading needs it."""
    stored = run.manifest.data
    source = stored.source() if named.is_default else named
    if named.is_default and not rescoring.needs_data(run, settings):
        return run
    if source is None:
        raise InputError(f"{run.paths[0]} holds no place of its data.", remedy="Name it with --data or --sample.")
    data = run.benchmark.load(replace(source, options={**stored.options, **named.options}, purpose="score"))
    found = rescoring.with_data(run, data, settings)
    if named.data_dir and rescoring.has_other_audio(run, data):
        found.manifest = msgspec.structs.replace(run.manifest, differences=["other audio than the data's"])
    return found


def _labelled(run: Run, settings: ScoreSettings, source: Source) -> Run:
    """The run under this command's name and options, and only the rows that its filter keeps."""
    manifest, examples = run.manifest, run.examples
    if checked(Filter, source.options):
        examples = {example.id: example for example in filtered(examples.values(), source.options)}
    scoring = {**manifest.scoring, **settings.options}
    manifest = msgspec.structs.replace(
        manifest,
        name=settings.name or manifest.name,
        data=msgspec.structs.replace(manifest.data, options={**manifest.data.options, **source.options}),
        scoring={
            **storable(run.benchmark, scoring),
            **({"by": by} if (by := settings.by or scoring.get("by")) else {}),
        },
        benchmark_file=dict(run.benchmark.card.file) if run.benchmark.card.file else None,
        uids=[uid for uid in manifest.uids if uid in examples or uid not in run.examples],
    )
    return replace(run, manifest=manifest, examples=examples, replies={uid: run.replies[uid] for uid in examples})


def _saved(run: Run, graded: Graded, out: RunFolder | None) -> Result:
    result = summarise(run, graded)
    if out:
        with out.locked():
            out.write(run)
            out.save(graded, result)
        result.path = out.path
    return result


def _across_configs(results: Sequence[Result]) -> Result:
    """The first config's result, with how the others differ from it."""
    order = [each.config for each in configs(results[0].benchmark.name)]
    first, *others = sorted(results, key=lambda result: order.index(result["config"]))
    if first.benchmark.across_configs is None or len({(each["benchmark"], each["set_name"]) for each in results}) > 1:
        labels = name_some(result.benchmark.label for result in results)
        raise InputError(f"These runs cannot be paired ({labels}).", remedy="Score them one at a time.")
    for other in (other for other in others if other.get("model") and first.get("model")):
        unlike = differences(first.run.manifest, other.run.manifest)
        if words := [words for key, words in unlike.items() if key not in ("config", "data", "limit")]:
            raise InputError(
                f"These runs are of different models: {name_some(words)}.", remedy="Pair one model's runs."
            )
    marked = [*first.marks, *(mark for other in others for mark in other.marks if mark not in first.marks)]
    said = [
        f"{each['config']}: {text}" for each in others for text in each["warnings"] if text not in first["warnings"]
    ]
    return first.changed(
        **first.benchmark.across_configs({result["config"]: result.verdicts for result in results}),
        **{key: sum(result[key] for result in results) for key in ("failed", "not_reached")},
        partial=any(result["partial"] for result in results),
        marks=marked,
        setup={**first["setup"], "is_rankable": marks.is_rankable(marked)},
        warnings=[*first["warnings"], *said],
    )


def _write_rows(path: Path, results: Sequence[Result]) -> None:
    records = [{"config": result["config"], **record} for result in results for record in result.records()]
    if path.suffix.lower() == ".csv":
        from earmark.support.sheets import records_as_csv

        write_bytes(path, records_as_csv(records))
    else:
        write_bytes(path, b"".join(map(json_bytes, records)))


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
