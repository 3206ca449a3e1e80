"""From predictions to a result. The command line, the metrics and the runner all come through here."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from earmark.benchmark import Benchmark, Grading, Result, is_set
from earmark.errors import InputError, name_some
from earmark.joining import Joined, is_self_contained, join
from earmark.loaders.source import Source
from earmark.loaders.tables import Row, fold_key, read_records
from earmark.registry import BUILT_IN, benchmark_class, load_benchmark
from earmark.runner.folder import Manifest, RunFolder, merge_shards
from earmark.runner.usage import usage_warnings
from earmark.verdicts import Verdict
from earmark.version import __version__

RESULT_FORMAT_VERSION = 1
JUDGE_SETTINGS = (
    "judge_model", "judge_base_url", "judge_api_key", "judge_templates", "judge_generation",
    "concurrency", "timeout", "retries", "retry_wait",
)  # fmt: skip

_SUSPICIOUS_DISAGREEMENT = 0.1

PathLike = str | os.PathLike[str]


@dataclass
class Evaluation:
    """A result with the evidence for it."""

    benchmark: Benchmark
    verdicts: list[Verdict]
    result: Result
    name: str = ""
    source: Source | None = None  # where its audio can be found, if that is known


def take_grading(benchmark: Benchmark, given: dict[str, Any], progress: bool = False) -> Grading:
    """Remove the scoring settings from `given`, and open the judge that they name."""
    mode = given.pop("judge", None)
    settings = {name: value for name in JUDGE_SETTINGS if (value := given.pop(name, None)) is not None}
    if callable(mode):
        mode, settings["judge_model"] = None, mode
    if mode not in (None, "unread", "all"):
        raise InputError(f"judge is {mode!r}. Choose unread or all, and name the judge with --judge-model.")
    options = benchmark.take_options(given, "score")
    if reply_column := given.pop("reply_column", None):
        options["reply_column"] = reply_column
    if "judge_model" not in settings:
        if mode == "all" or any(name.startswith("judge_") for name in settings):
            raise InputError("No judge is named. Add --judge-model NAME (judge_model= in Python).")
        return Grading(options=options, progress=progress)
    from earmark.judge import Judge

    judge = Judge(progress=progress, **{name.removeprefix("judge_"): value for name, value in settings.items()})
    return Grading(judge, mode == "all", options, progress)


def evaluate_rows(benchmark: Benchmark, joined: Joined, grading: Grading) -> Evaluation:
    before = grading.judge.usage.copy() if grading.judge else Counter()
    verdicts = benchmark.grade(joined.rows, grading)
    figures = benchmark.aggregate(verdicts, grading)
    counts = Counter(verdict.status for verdict in verdicts)
    is_sample = any(row.get("is_sample") for row in joined.rows)
    shortfall = benchmark.shortfall(verdicts)
    failed = counts["failed"] + len(joined.pending)
    result: Result = {
        "benchmark": benchmark.name,
        "config": benchmark.config,
        **{key: figures.pop(key) for key in ("score", "ci95", "chance", "n")},
        "unread": counts["unread"],
        "failed": failed,
        "missing": counts["missing"],
        "unscored": counts["unscored"],
        "sample": is_sample,
        "partial": bool(is_sample or shortfall or failed or counts["missing"]),
        "warnings": [
            *_coverage_warnings(verdicts, is_sample, shortfall),
            *joined.warnings(),
            *figures.pop("warnings", []),
            *usage_warnings(joined.rows),
        ],
        "official": figures.pop("official", None),
        **figures,
        "ids": {
            "missing": [verdict.uid for verdict in verdicts if verdict.status == "missing"],
            "failed": [verdict.uid for verdict in verdicts if verdict.status == "failed"] + joined.pending,
            "duplicate": joined.duplicate,
            "unknown": joined.unknown,
            "options_differ": joined.options_differ,
        },
        "judge": grading.judge.account(before, verdicts, grading.judge_all) if grading.judge else None,
        "format_version": RESULT_FORMAT_VERSION,
        "earmark_version": __version__,
    }
    if result["judge"] and (result["judge"]["disagreement_rate"] or 0) > _SUSPICIOUS_DISAGREEMENT:
        result["warnings"].append(
            f"The judge overruled the rules on {result['judge']['disagreement_rate']:.0%} of the replies that both "
            "read. Check its verdicts with --rows before trusting this score."
        )
    return Evaluation(benchmark, verdicts, result)


def _coverage_warnings(verdicts: Sequence[Verdict], is_sample: bool, shortfall: str | None) -> list[str]:
    warnings = []
    if is_sample:
        warnings.append("This is Earmark's bundled sample, not the benchmark. Do not publish this score.")
    elif shortfall:
        warnings.append(f"Partial: {shortfall}. This score is not comparable with published ones.")
    if missing := [verdict.uid for verdict in verdicts if verdict.status == "missing"]:
        warnings.append(f"{len(missing):,} rows are missing a prediction and count as wrong: {name_some(missing, 3)}.")
    if failed := [verdict for verdict in verdicts if verdict.status == "failed"]:
        warnings.append(
            f"Incomplete: {len(failed):,} rows failed and are left out of the score. Run the same command "
            f"again to retry them. The first, {failed[0].uid}: {failed[0].reason}"
        )
    return warnings


def evaluate_paths(
    name: str | None,
    paths: Sequence[Path],
    config: str | None = None,
    progress: bool = False,
    **settings: Any,
) -> Evaluation:
    """Score one set of predictions: a file, a run folder, or the shards of a run."""
    folders = [folder for path in paths if (folder := RunFolder.at(path))]
    if folders and len(folders) < len(paths):
        raise InputError("Give either run folders or prediction files, not both.")
    manifest, records, notes = merge_shards(folders) if folders else (None, [], [])
    if manifest:
        if name and name.lower() != manifest["benchmark"].lower():
            raise InputError(f"{paths[0]} is a run of {manifest['benchmark']}, not {name}.")
        name, config = manifest["benchmark"], config or manifest["config"]
    benchmark = load_benchmark(name or _recognise(paths[0]), config)
    if manifest:
        stored = {**manifest["data"]["options"], **manifest.get("scoring", {})}
        settings = {**stored, **{key: value for key, value in settings.items() if is_set(value)}}
    source = benchmark.take_source(settings)
    grading = take_grading(benchmark, settings, progress)
    benchmark.refuse_unknown(settings)
    if not manifest:
        records = [record for path in paths for record in benchmark.read_predictions(path, grading.options)]
        benchmark = benchmark if config else benchmark.for_config(benchmark.config_of(records, paths[0]))
    if source.is_default and manifest and benchmark.scored_audio:
        data = _rows_of_run(benchmark, manifest, source)
    elif source.is_default and (manifest or is_self_contained(benchmark, records)):
        data = None
    else:
        data = source.mark(benchmark.references(source))
    evaluation = evaluate_rows(benchmark, join(benchmark, records, data, manifest["uids"] if manifest else ()), grading)
    evaluation.result["warnings"] += notes
    evaluation.name = paths[0].resolve().name if paths[0].is_dir() else paths[0].stem
    evaluation.source = None if data is None else source
    if len(models := {str(record.get("model") or "") for record in records}) == 1 and (model := models.pop()):
        evaluation.result["model"] = model
    if manifest:
        _describe_run(evaluation, manifest, source)
        if not grading.judge and (judge := folders[0].judge_used()):
            evaluation.result["warnings"].append(
                f"This run's result.json was scored with the judge {judge}, and this score without one. "
                "Add --judge-model to use it again; cached verdicts cost nothing."
            )
    return evaluation


def _recognise(path: Path) -> str:
    """The one benchmark whose task and gold columns a prediction file has."""
    columns = {fold_key(key) for key in read_records(path)[0]} if not path.is_dir() else set()
    fitting = [
        declared.name
        for declared in map(benchmark_class, BUILT_IN)
        if declared.gold_columns and {fold_key(c) for c in (declared.task_column, *declared.gold_columns)} <= columns
    ]
    if len(fitting) != 1:
        raise InputError(f"{path} does not show which benchmark it answers. Say so with --benchmark.")
    return fitting[0]


def _source_of_run(manifest: Manifest, source: Source) -> Source:
    data = manifest["data"]
    folder = Path(data["data_dir"]) if data["data_dir"] else None
    return replace(
        source, data_dir=folder, sample=data["sample"], revision=data["revision"], commits=dict(data["commits"])
    )


def _rows_of_run(benchmark: Benchmark, manifest: Manifest, source: Source) -> Iterator[Row]:
    """The run's own rows, from where it found them, for scoring that must hear the input."""
    source, planned = _source_of_run(manifest, source), set(manifest["uids"])
    return (row for row in source.mark(benchmark.references(source)) if row["uid"] in planned)


def _describe_run(evaluation: Evaluation, manifest: Manifest, source: Source) -> None:
    result, data = evaluation.result, manifest["data"]
    result["model"] = manifest["model"]
    if manifest["settings"].get("no_audio"):
        result["warnings"].append("This is the text-only control: the model was sent no audio.")
    if len(manifest["uids"]) < data["rows"] and not result["partial"]:
        result["partial"] = True
        result["warnings"].append(f"Partial: the run covers {len(manifest['uids']):,} of {data['rows']:,} rows.")
    if source.is_default:
        evaluation.source = _source_of_run(manifest, source)


def evaluate_groups(name: str | None, paths: Sequence[Path], **settings: Any) -> list[Evaluation]:
    """One evaluation per config among the paths. Paths of one config are pieces of one run."""
    groups: dict[str, list[Path]] = {}
    for path in paths:
        groups.setdefault(_config_of(name, path, settings) if len(paths) > 1 else "", []).append(path)
    return [evaluate_paths(name, group, **settings) for group in groups.values()]


def _config_of(name: str | None, path: Path, settings: dict[str, Any]) -> str:
    if folder := RunFolder.at(path):
        return str(folder.manifest()["config"])
    benchmark = load_benchmark(name or "", settings.get("config"))
    return benchmark.config_of(benchmark.read_predictions(path, settings), path)


def combined_result(evaluations: Sequence[Evaluation]) -> Result:
    if len(evaluations) == 1:
        return evaluations[0].result
    result = evaluations[0].benchmark.combine(evaluations)
    if result is None:
        configs = name_some(evaluation.benchmark.config for evaluation in evaluations)
        raise InputError(f"These runs are of different configs ({configs}). Score them one at a time.")
    return result


def score(benchmark: str, predictions: PathLike | Sequence[PathLike], **settings: Any) -> Result:
    """Score a prediction file or run folder, as `earmark score --json` does.

    `settings` are the command's options in Python spelling: `data_dir`, `sample`, `config`,
    `judge_model`, `judge` and so on.
    """
    paths = [predictions] if isinstance(predictions, (str, os.PathLike)) else predictions
    return combined_result(evaluate_groups(benchmark, [Path(path) for path in paths], **settings))
