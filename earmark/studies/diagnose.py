"""`earmark diagnose`: a baseline and its probes on the same rows, and what they show."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from earmark.benchmarks.base import Evaluation
from earmark.errors import EarmarkError, SettingError, UnsuitedError
from earmark.evaluation.comparison import compare_evaluations, on_one_figure
from earmark.evaluation.folder import RunFolder
from earmark.evaluation.returned import Result, raise_warnings
from earmark.evaluation.sources import PathLike
from earmark.models import ModelSpec
from earmark.perturbations.order import movable
from earmark.reports.diagnoses import FORMAT_VERSION
from earmark.runs.execute import rows_of
from earmark.runs.spec import RunSpec
from earmark.settings import texts
from earmark.studies import answers
from earmark.studies.findings import Answer, Diagnosis, Probe
from earmark.studies.scheduler import Job, carry_out
from earmark.studies.mistakes import mistakes
from earmark.studies.suite import costs, shortcomings
from earmark.support.storage import write_json
from earmark.verdicts import Verdict, scored

NOT_TAKEN = ("no_audio", "shard", "failed", "rating_sheet")
NOISE_LEVELS = (20, 10, 0)
_CONTROLS = {"no_audio": "With no audio", "silence": "With silence", "other_audio": "With another row's audio"}
# Rotating for the few rows with more options than this share have would multiply the cost.
_ROWS_ROTATED_FULLY = 0.9


def diagnose(benchmark: Any, model: ModelSpec, out: PathLike, **settings: Any) -> dict[str, Any]:
    """Find out why a model fails, and return what `earmark diagnose --json` prints. It takes the settings of `run`."""
    found = run_diagnosis(benchmark, model, Path(out), **settings)
    outcome = found if isinstance(found, dict) else {**found.outcome, "baseline": Result(found.run)}
    raise_warnings(outcome)
    return outcome


def run_diagnosis(
    benchmark: Any, model: ModelSpec, out: Path, progress: bool = False, **given: Any
) -> Diagnosis | dict[str, Any]:
    """With `dry_run`, the costs."""
    for name in NOT_TAKEN:
        if given.get(name):
            raise SettingError(f"A diagnosis does not take --{name.replace('_', '-')}.", remedy="Leave it out.")
    out, noise_dir, extra = (
        out.expanduser(),
        given.pop("noise_dir", None),
        texts(given.pop("perturb", None) or ()) or (),
    )

    def job(name: str) -> Job:
        change: dict[str, Any] = {"baseline": {}, "no_audio": {"no_audio": True}}.get(name, {"perturb": name})
        change["noise_dir"] = noise_dir if name.startswith("noise:") else None
        return Job(name, RunSpec.parse(benchmark, model, out / name.replace(":", "-"), **given, **change))

    jobs = {name: job(name) for name in ("baseline", *extra)}
    for name in _usual_probes(jobs["baseline"].spec):
        with suppress(UnsuitedError):
            jobs.setdefault(name, job(name))
    if jobs["baseline"].spec.execution.dry_run:
        return costs(list(jobs.values()))
    carry_out(list(jobs.values()), progress, needs_first=True)
    if (baseline := jobs["baseline"].evaluation) is None:
        raise EarmarkError(jobs["baseline"].error)
    notes = []
    if baseline.result["n"] and "no_audio" in jobs and _needs_audio(jobs["no_audio"]):
        del jobs["no_audio"]
        notes.append("The model would not run without audio, so silence stands in for that control.")
        jobs.setdefault("silence", job("silence"))
        carry_out([jobs["silence"]], progress)
    done = {name: each.evaluation for name, each in jobs.items() if each.evaluation}
    shown = dict(zip(done, on_one_figure(list(done.values())), strict=True))
    scored_baseline = shown.pop("baseline")
    probes = {name: _probe(scored_baseline, evaluation) for name, evaluation in shown.items()}
    if scored_baseline is not baseline:
        notes.append(f"The figures here are of the {scored_baseline.benchmark.score_name}.")
    said = list(_answers(scored_baseline, probes, jobs["baseline"].spec))
    lacking = shortcomings(list(jobs.values()))
    unfinished = [
        name
        for name, each in jobs.items()
        if each.evaluation and each.evaluation.result["failed"] and name != "baseline"
    ]
    notes += [
        f"The probe {name} has failed rows, which its figures leave out. Repeat the command." for name in unfinished
    ]
    notes += [f"The probe {run['run']} could not finish: {run['error']}" for run in lacking["broken"]]
    outcome = {
        "baseline": baseline.result,
        "probes": {name: probe.figures for name, probe in probes.items()},
        "findings": [{"kind": answer.finding, "text": answer.text} for answer in said if answer.finding],
        "answers": [_record(answer) for answer in said],
        "failed": lacking["failed"],
        "warnings": [*baseline.result["warnings"], *notes],
        "format_version": FORMAT_VERSION,
    }
    from earmark.reports.page import write_report

    diagnosis = Diagnosis(scored_baseline, probes, said, outcome, baseline)
    write_json(out / "diagnosis.json", outcome)
    write_report(list(done.values()), out / "diagnosis.html")
    return diagnosis


def _record(answer: Answer) -> dict[str, Any]:
    """With its tables, so that a report can show the answer without asking the model or the judge again."""
    tables = [{"title": t.title, "columns": t.columns, "rows": t.rows, "note": t.note} for t in answer.tables]
    said = {"question": answer.question, "verdict": answer.verdict, "text": answer.text}
    return {**said, **answer.figures, "tables": tables}


def _usual_probes(spec: RunSpec) -> list[str]:
    sizes, clips = [], 0
    for row in rows_of(spec):
        clips += bool(row.get("audio"))
        if (question := spec.benchmark.question(row)) and (size := len(movable(question.options))) > 1:
            sizes.append(size)
    sizes.sort()
    turns = sizes[int(_ROWS_ROTATED_FULLY * (len(sizes) - 1))] if sizes else 1
    return [
        "no_audio",
        *["other_audio"] * (clips > 1),
        *(f"rotate:{k}" for k in range(1, turns)),
        *(f"noise:{db}" for db in NOISE_LEVELS),
    ]


def _needs_audio(control: Job) -> bool:
    """Whether the control broke, or its calls were mostly refused. An outage says nothing of that."""
    records = [record for _, record in RunFolder(control.spec.out).stored()]
    refused = sum(bool(r.get("unread_kind") or (r.get("error") and not r.get("is_outage"))) for r in records)
    return control.evaluation is None or refused > len(records) / 2


def _pick(verdict: Verdict) -> object:
    """A judge may grade a reply without saying what it picks. Only the same reply is then the same pick."""
    return verdict.row.get("prediction") if verdict.read is None and verdict.status == "read" else verdict.read


def _probe(baseline: Evaluation, changed: Evaluation) -> Probe:
    after = {verdict.uid: verdict for verdict in scored(changed.verdicts)}
    pairs = [(verdict, after[verdict.uid]) for verdict in scored(baseline.verdicts) if verdict.uid in after]
    lost = [second.points < 1 for first, second in pairs if first.points == 1]
    paired = compare_evaluations(baseline, changed) if pairs else {}
    figures = {
        "score": changed.result["score"],
        "change": paired.get("difference"),
        "ci95": paired.get("ci95"),
        "p_value": paired.get("p_value"),
        "flip_rate": 100 * sum(lost) / len(lost) if lost else None,
        "changed_rate": 100 * sum(_pick(first) != _pick(second) for first, second in pairs) / len(pairs)
        if pairs
        else None,
        "n": paired.get("n", 0),
    }
    return Probe(changed, figures)


def _answers(baseline: Evaluation, probes: dict[str, Probe], spec: RunSpec) -> Iterator[Answer]:
    """Only the questions that mean something on this benchmark."""
    if controls := {words: probes[name] for name, words in _CONTROLS.items() if name in probes}:
        yield answers.listening(baseline, controls)
    if "rotate:1" in probes:
        turns = next(k for k in range(1, len(probes) + 2) if f"rotate:{k}" not in probes)
        yield answers.option_order(baseline, [probes[f"rotate:{k}"] for k in range(1, turns)])
    yield answers.noise(baseline, answers.noise_levels(probes))
    yield answers.refusing(baseline)
    yield mistakes(baseline, spec)
