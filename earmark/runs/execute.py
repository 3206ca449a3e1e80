"""`earmark run`."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing
from dataclasses import replace
from typing import Any

from earmark.benchmarks.base import Evaluation, Plan
from earmark.errors import InputError, counted, name_some, warn
from earmark.evaluation import spilling
from earmark.evaluation.evaluate import evaluate
from earmark.evaluation.folder import Manifest, RunFolder, lost_audio
from earmark.evaluation.importers.run import read_run
from earmark.evaluation.kept import needs_of
from earmark.evaluation.predictions import Predictions
from earmark.evaluation.returned import raise_warnings, returned
from earmark.evaluation.sources import PathLike
from earmark.evaluation.usage import usage_warnings
from earmark.loaders.source import Source
from earmark.models import Model, ModelSpec
from earmark.loaders import Row
from earmark.runs import history
from earmark.runs.manifest import continues, manifest_of
from earmark.runs.session import Session
from earmark.runs.spec import RunSpec
from earmark.support.calls import progress_bar
from earmark.support.secrets import without_secrets
from earmark.support.storage import write_json

_REPLIES_BEFORE_USAGE_CHECK = 32
# Gives a run its model for the length of a `with` block. A suite passes one that keeps the model open between runs.
Opener = Callable[[RunSpec], AbstractContextManager[Model]]
# Takes a label, the total, whether it is shown and the count done; yields a function to call after each row.
Progress = Callable[[str, int, bool, int], AbstractContextManager[Callable[[], None]]]


def run(benchmark: Any, model: ModelSpec, out: PathLike, **settings: Any) -> dict[str, Any]:
    """Run `model` on a benchmark into the folder `out`, and return the `Result`. Calling it again resumes.

    `benchmark` is a name, or a `Dataset` of one benchmark's rows. `model` is a spec, a function or a loaded model.
    `settings` are the command's other options in Python spelling, such as `data_dir`, `sample` and `base_url`.
    With `dry_run`, the dict of what is left to do is returned instead.
    """
    spec = RunSpec.parse(benchmark, model, out, **settings)
    if not spec.execution.dry_run:
        return returned(execute(spec))
    raise_warnings(cost := dry_run(spec))
    return cost


def opened(spec: RunSpec) -> AbstractContextManager[Model]:
    return closing(spec.benchmark.open_model(spec.model, spec.model_settings, spec.presentation.options))


def rows_of(spec: RunSpec) -> Iterator[Row]:
    return iter(spec.given_rows) if spec.given_rows else spec.source.mark(spec.benchmark.rows(spec.source))


def _must_repeat(spec: RunSpec, record: Row) -> bool:
    reply = record.get(spec.benchmark.reply_column)
    return bool(record.get("error")) or (isinstance(reply, dict) and lost_audio(spec.out, reply))


def _pending(spec: RunSpec, folder: RunFolder | None, uids: list[str]) -> tuple[Iterator[Row], int]:
    """The rows that are left, and their count. Those never tried go first, so that ones which always fail come last."""
    failed = {record["uid"]: _must_repeat(spec, record) for _, record in folder.stored()} if folder else {}
    for step in spec.perturbations:
        step.prepare(rows_of(spec))
    groups = [{uid for uid in uids if uid not in failed}, {uid for uid in uids if failed.get(uid)}]
    return (row for group in groups if group for row in rows_of(spec) if row["uid"] in group), sum(map(len, groups))


def _refuse_unscorable(spec: RunSpec, manifest: Manifest) -> None:
    benchmark, uids = spec.benchmark, set(manifest["uids"])

    def planned() -> Iterator[Row]:  # most benchmarks never look, and then the data is not read again
        yield from (row for row in rows_of(spec) if row["uid"] in uids)

    options = benchmark.take_options(dict(spec.scoring.options), "score")
    has_judge = spec.scoring.judging.judge_model is not None
    benchmark.refuse_unscorable(planned(), Plan(benchmark.back_end(spec.model)[0], has_judge, options))


def dry_run(spec: RunSpec) -> dict[str, Any]:
    from earmark.runs.cost import estimate

    if not spec.benchmark.back_end(spec.model)[0].loads_weights:
        with opened(spec):  # a function that does not fit, or a bad address, shows without a call
            pass
    folder, manifest = RunFolder(spec.out), manifest_of(spec, lambda: rows_of(spec))
    has_replies = continues(folder, manifest, lambda: rows_of(spec), spec.execution.keep_replies)
    pending, left = _pending(spec, folder if has_replies else None, manifest["uids"])
    if left:
        _refuse_unscorable(spec, manifest)
    return estimate(spec, pending, len(manifest["uids"]))


def execute(spec: RunSpec, opener: Opener = opened, progress: Progress = progress_bar) -> Evaluation:
    folder, manifest = RunFolder(spec.out), manifest_of(spec, lambda: rows_of(spec))
    with folder.locked():
        if not continues(folder, manifest, lambda: rows_of(spec), spec.execution.keep_replies):
            for path in (folder.predictions.path, folder.verdicts.path, folder.result_path):
                path.unlink(missing_ok=True)
        total, (pending, left) = len(manifest["uids"]), _pending(spec, folder, manifest["uids"])
        if left:
            _refuse_unscorable(spec, manifest)
        write_json(folder.manifest_path, manifest)
        if left < total and progress is progress_bar:
            print(f"Reusing {counted(total - left, 'row')} from {spec.out}; {left:,} left to run.", file=sys.stderr)
        kind, target = spec.benchmark.back_end(spec.model)
        if left < total and (unseen := kind.unchecked(target)):
            warn(
                f"{spec.out} already holds {counted(total - left, 'reply', 'replies')}, and Earmark cannot see whether "
                f"the model's {name_some(unseen)} changed since. If so, choose another --out."
            )
        if left:
            if folder.verdicts.path.exists() or not folder.judge_used():  # else it is the only record of a judged score
                folder.result_path.unlink(missing_ok=True)
            with (
                progress(spec.benchmark.label, total, spec.scoring.progress, total - left) as advance,
                folder.predictions.held_open(),
            ):
                _answer(spec, opener, folder, manifest, pending, _storing(folder, advance))
        folder.tidy(manifest["uids"])
        return _scored(spec, folder, manifest)


def _answer(
    spec: RunSpec,
    opener: Opener,
    folder: RunFolder,
    manifest: Manifest,
    rows: Iterator[Row],
    store: Callable[[Row], None],
) -> None:
    entry = {"started": history.now(), "command": history.command(spec), "libraries": history.libraries()}
    manifest["history"].append(entry)
    write_json(folder.manifest_path, manifest)
    facts: dict[str, Any] = {}
    try:
        if spec.execution.ray:
            from earmark.runs.on_ray import run_on_ray

            run_on_ray(
                replace(spec, given_rows=None, scoring=replace(spec.scoring, shared_judges=None)), rows, store, facts
            )
            return
        with opener(spec) as model:
            session = Session(spec, model)
            try:
                session.run(rows, store)
            finally:
                facts.update(model.facts())
                if session.ears.transcriber:
                    facts["setup"] = {**facts.get("setup", {}), "asr": spec.listening.asr}
                session.ears.close()
        if session.stopped_by:
            warn(f"The run stopped early, with the other rows {session.stopped_by}.")
    finally:
        entry.update(without_secrets(facts), ended=history.now(), libraries=history.libraries())
        write_json(folder.manifest_path, manifest)


def _scored(spec: RunSpec, folder: RunFolder, manifest: Manifest) -> Evaluation:
    benchmark = spec.benchmark
    is_long = benchmark.grades_in_pieces and len(manifest["uids"]) > spilling.LONG_RUN
    in_pieces = is_long and not (spec.scoring.failed or needs_of([folder]))  # those two set all the rows side by side
    predictions = (
        Predictions(benchmark, [], [folder.path], manifest["model"], run=manifest)
        if in_pieces
        else read_run(folder, benchmark)
    )
    evaluation = evaluate(predictions, spec.scoring, Source(), "if needed", spec.given_rows, in_pieces)
    evaluation.keep_in(folder)
    if evaluation.lacks and folder.verdicts.path.exists():
        raise InputError(
            f"{folder.path} keeps verdicts made with other settings, and these would replace them.",
            remedy=f"Add {name_some(evaluation.lacks)} again, or add --regrade. Every reply is kept.",
        )
    return evaluation


def _storing(folder: RunFolder, advance: Callable[[], None]) -> Callable[[Row], None]:
    first: list[Row] = []
    lock = threading.Lock()

    def store(record: Row) -> None:
        folder.predictions.append(record)
        advance()
        with lock:
            if len(first) < _REPLIES_BEFORE_USAGE_CHECK:
                first.append(record)
                if len(first) == _REPLIES_BEFORE_USAGE_CHECK:  # early enough to save the rest of the bill
                    for warning in usage_warnings(first):
                        warn(warning)

    return store
