"""Scoring one set of predictions: find its data, join, grade, and build the result."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from earmark.benchmarks.base import Evaluation, Grading
from earmark.errors import InputError, Message, name_some
from earmark.evaluation.folder import Manifest, RunFolder
from earmark.evaluation.grading import asks_otherwise, grade, kept_verdicts, loses_verdicts, method_of
from earmark.evaluation.importers.recognition import refuse_stranger
from earmark.evaluation.joining import Joined, changed_audio, join
from earmark.evaluation.kept import Kept, Method, needs_of, write_verdicts
from earmark.evaluation.predictions import Predictions
from earmark.evaluation.result import build_result
from earmark.evaluation.settings import ScoreSettings
from earmark.evaluation.stored.alone import is_self_contained
from earmark.loaders.prompts import LETTERS
from earmark.loaders.source import Source
from earmark.perturbations import as_heard
from earmark.results import Row
from earmark.settings import is_set
from earmark.support.storage import write_json
from earmark.verdicts import NOT_REACHED, Verdict
from earmark.views import shown_name

# When a folder's own verdicts are used: never; unless other grading is asked for; only if they cannot be made again.
Reuse = Literal["never", "always", "if needed"]


@dataclass
class Graded(Evaluation):
    """An evaluation that can be stored in its run folder."""

    method: Method | None = None
    rulings: Mapping[str, Any] = field(default_factory=dict)
    lacks: tuple[str, ...] = ()  # the flags that the folder's own result was graded with, and this one without
    is_poorer: bool = False  # grading failed on rows for which the folder has paid-for verdicts

    def keep_in(self, folder: RunFolder) -> None:
        """Unless that would lose what the folder has."""
        if self.method and not (self.lacks or self.is_poorer):
            write_verdicts(folder, self.benchmark, self.method, self.verdicts, self.rulings)
            write_json(folder.result_path, self.result)


def evaluate(
    predictions: Predictions,
    settings: ScoreSettings,
    source: Source | None = None,
    reuse: Reuse = "never",
    rows: Iterable[Row] | None = None,
    in_pieces: bool = False,
) -> Graded:
    """`source` is the data that the user named; without it, `rows` or the predictions' own columns serve.

    `in_pieces` reads the records from their tidied run folder, and keeps little of each in memory.
    """
    benchmark, run = predictions.benchmark, predictions.run
    given = {name: value for name, value in settings.options.items() if value is not None}
    remembered = {**_remembered(predictions), **given}
    source = source and replace(source, options=benchmark.take_options(dict(remembered), "data"))
    folders = [RunFolder(path) for path in predictions.paths] if run and not settings.regrade else []
    had = needs_of(folders)
    kept = Kept.read(folders) if had or reuse == "always" else None
    with settings.grading(benchmark, benchmark.take_options(remembered, "score")) as grading:
        method, found = method_of(benchmark, grading, settings.failed), None
        lacks = tuple(flag for flag in had if flag not in method["needs"])
        wants_kept = reuse != "never" and (lacks or (reuse == "always" and not method["needs"]))
        if kept and wants_kept and not asks_otherwise(benchmark, method, given, kept.method):
            if settings.failed:
                kept.method["scoring"]["failed"] = settings.failed
            joined = _joined(predictions, source, rows, kept.method, must_hear=False)
            found = kept_verdicts(benchmark, joined.rows, kept)
        if kept and found:
            (verdicts, grading), method, rulings, lacks = found, kept.method, kept.rulings, ()
        else:
            if judge := grading.judge:
                # Only a run's own command trusts the rulings in its folder; whoever else names a judge hears from it.
                judge.brought, judge.rulings = dict(kept.rulings) if kept and reuse == "if needed" else {}, {}
                before = judge.usage.copy()
            if in_pieces:
                joined, verdicts = _graded_in_pieces(predictions, grading, method)
            else:
                joined = _joined(predictions, source, rows, method, must_hear=bool(benchmark.scored_audio))
                verdicts = _mapped_back(predictions, grade(benchmark, joined.rows, grading, method))
            rulings = judge.rulings if judge else {}
            method["account"] = judge.account(before, verdicts, grading.judge_all) if judge else None
        is_poorer = bool(had) and not found and loses_verdicts(benchmark, verdicts, kept)
        notes = [*(_history_warnings(run) if run else []), *([lacking(folders, lacks)] if lacks else [])]
        notes += ["Grading failed on rows that the folder has verdicts for, so it keeps those."] * is_poorer
        data_options = run["data"]["options"] if run else source.options if source and joined.has_data else {}
        result = build_result(predictions, joined, verdicts, grading, method, data_options, settings.name, notes)
    if source and source.is_default:
        source = _source_of(run, source) if run else source if joined.has_data else None
    path = next(iter(predictions.paths), None)
    graded = Graded(benchmark, verdicts, result, shown_name(result), source, path, method, rulings, lacks, is_poorer)
    return replace(graded, stored_prompts=predictions.stored_prompts)


def _graded_in_pieces(predictions: Predictions, grading: Grading, method: Method) -> tuple[Joined, list[Verdict]]:
    from earmark.evaluation.spilling import Spill

    spill, verdicts = Spill(predictions), []
    for piece in spill.pieces():
        spill.shrink(graded := _mapped_back(piece, grade(piece.benchmark, spill.rows_of(piece), grading, method)))
        verdicts += graded
    return spill.joined, verdicts


def _remembered(predictions: Predictions) -> dict[str, Any]:
    """A folder may come from anyone, so it gets to set only the benchmark's harmless options."""
    run = predictions.run
    stored: Mapping[str, Any] = {**run["data"]["options"], **run.get("scoring", {})} if run else {}
    return {o.name: stored[o.name] for o in predictions.benchmark.options if o.is_kept and is_set(stored.get(o.name))}


def _source_of(run: Manifest, source: Source) -> Source | None:
    """Where a run found its rows; None if they were handed to it."""
    data = run["data"]
    if data.get("is_given"):
        return None
    folder = Path(data["data_dir"]) if data["data_dir"] else None
    return replace(
        source, data_dir=folder, sample=data["sample"], revision=data["revision"], commits=dict(data["commits"])
    )


def _joined(
    predictions: Predictions, source: Source | None, rows: Iterable[Row] | None, method: Method, must_hear: bool
) -> Joined:
    benchmark, run = predictions.benchmark, predictions.run
    counts_pending = bool(method["scoring"].get("failed")) and len(predictions.records) < len(predictions.planned)
    named = source if source and source.data_dir else None
    if source and source.is_default:
        if not run:
            refuse_stranger(predictions)
            source = None if is_self_contained(benchmark, predictions.records) else source
        elif not (must_hear or counts_pending):
            source = rows = None
        elif rows is None and (source := _source_of(run, source)) is None:
            raise InputError(
                f"{predictions.paths[0]} ran on a Dataset.", remedy="Name its data with --data or --sample."
            )
    if rows is None and source:
        rows = source.mark(benchmark.references(source))
    if run and rows is not None:  # rows that the run never meant to ask are not missing
        planned = set(run["uids"])
        rows = (row for row in rows if row["uid"] in planned)
    joined = join(benchmark, predictions.records, rows, () if counts_pending else predictions.planned, predictions)
    joined.audio_differs = changed_audio(predictions, named) if run and named else []
    if run and must_hear and run["settings"].get("perturb"):
        joined.rows = list(as_heard(joined.rows, run["settings"]["perturb"], benchmark, run["selection"]["seed"]))
    for row in joined.rows if counts_pending else ():
        if row.pop("missing", False):
            row["error"] = NOT_REACHED
    return joined


def lacking(folders: Sequence[RunFolder], flags: Sequence[str]) -> str:
    used = next(filter(None, (folder.judge_used() for folder in folders)), None)
    judge = f" (the judge {used})" if used and "--judge-model" in flags else ""
    return Message(
        f"This run's result.json was scored with settings that this score lacks{judge}.",
        f"Add {name_some(flags)} again; cached rulings cost nothing.",
    )


def _history_warnings(run: Manifest) -> Iterator[str]:
    served = dict.fromkeys((entry.get("served") or {}).get("model") for entry in run.get("history", []))
    if len(names := [name for name in served if name]) > 1:
        yield f"The server named different models in the course of this run: {name_some(names)}."
    if run.get("is_edited"):
        yield "The model's code or weights changed in the course of this run, and the earlier replies were kept."


def _mapped_back(predictions: Predictions, verdicts: list[Verdict]) -> list[Verdict]:
    """For a run that reordered the options, say which of the data's letters each reply picked."""
    is_perturbed = predictions.run and predictions.run["settings"].get("perturb")
    orders = {record["uid"]: record.get("option_order") for record in predictions.records} if is_perturbed else {}
    for verdict in verdicts if orders else ():
        if order := orders.get(verdict.uid):
            letter = verdict.detail.get("letter")
            verdict.detail.update(option_order=order, original_letter=letter and LETTERS[order[LETTERS.index(letter)]])
    return verdicts
