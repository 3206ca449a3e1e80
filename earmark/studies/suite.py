"""`earmark suite`: models by benchmarks by conditions, from one file to the paper's table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from warnings import catch_warnings, simplefilter

from earmark.benchmarks.base import Evaluation
from earmark.errors import EarmarkError, EarmarkWarning, InputError, Message, name_some, warn
from earmark.evaluation.returned import Result, raise_warnings
from earmark.evaluation.sources import PathLike
from earmark.runs.execute import dry_run
from earmark.settings import positive, setting, switch, take
from earmark.studies.scheduler import Job, carry_out
from earmark.studies.suite_file import SuiteFile
from earmark.studies.suite_plan import plan_suite

NOT_WRITTEN = "was not written"
_TOTALLED = ("rows", "reused", "calls", "audio_hours", "estimated_tokens")


@dataclass(frozen=True)
class SuiteSettings:
    dry_run: bool = setting(False, "check the file and total what is left to do, and send nothing", switch)
    ray: bool | None = setting(None, "spread each run's rows over a Ray cluster", switch)
    workers: int | None = setting(
        None, "copies of the model that --ray loads (default: one per GPU, else per CPU)", positive, "N"
    )
    progress: bool = setting(False, "show progress on standard error", switch, has_flag=False)


def suite(file: PathLike, out: PathLike, **settings: Any) -> dict[str, Any]:
    """Run a suite file into the folder `out`, and return what `--json` prints. Calling it again resumes."""
    outcome, evaluations = run_suite(Path(file), Path(out), **settings)
    raise_warnings(outcome)
    return {**outcome, "runs": list(map(Result, evaluations))} if evaluations else outcome


def run_suite(file: Path, out: Path, **given: Any) -> tuple[dict[str, Any], list[Evaluation]]:
    settings = take(SuiteSettings, given)
    if given:
        raise InputError(
            f"A suite does not take {name_some(given)} here.", remedy=f"Put the options of its runs in {file}."
        )
    overrides = {key: value for key in ("ray", "workers") if (value := getattr(settings, key))}
    plan = plan_suite(SuiteFile(file), out.expanduser(), overrides)
    if not plan.jobs:
        raise InputError(f"{file} has no pair that can run. {plan.skipped[0]['reason']}")
    warnings = _skipped(plan.skipped)
    skipped = [{**pair, "reason": str(pair["reason"])} for pair in plan.skipped]
    others = {path.parent for path in out.expanduser().absolute().glob("*/*/run.json")} - {
        job.spec.out for job in plan.jobs
    }
    if others:
        warn(
            Message(
                f"{out} also holds runs that are not in this suite: {name_some(sorted(others), 3)}.",
                "If you have renamed a model, stop and rename its folder too, or its runs are made again.",
            )
        )
    if settings.dry_run:
        return costs(plan.jobs, warnings) | {"skipped": skipped}, []
    carry_out(plan.jobs, settings.progress)
    evaluations = [job.evaluation for job in plan.jobs if job.evaluation]
    files = _write_views(evaluations, out.expanduser(), warnings) if evaluations else []
    outcome = {"runs": [evaluation.result for evaluation in evaluations], "skipped": skipped, "files": files}
    return outcome | shortcomings(plan.jobs, warnings), evaluations


def _skipped(pairs: Sequence[dict[str, str]]) -> list[str]:
    """A warning for each model and cause. Skipping is what the user wants, so it gives no remedy."""
    benchmarks: dict[tuple[str, str], dict[str, None]] = {}
    for pair in pairs:
        benchmarks.setdefault((pair["model"], Message.of(pair["reason"]).cause), {})[pair["benchmark"]] = None
    return [f"Skipped {model} on {name_some(names)}: {reason}" for (model, reason), names in benchmarks.items()]


def shortcomings(jobs: Sequence[Job], warnings: Sequence[str] = ()) -> dict[str, Any]:
    """The runs that are `broken`, a count of all that `failed`, and each warning once, with its runs."""
    about: dict[str, list[str]] = {}
    for job in jobs:
        for text in job.evaluation.result["warnings"] if job.evaluation else ():
            about.setdefault(text, []).append(job.label)
    broken = [{"run": job.label, "folder": str(job.spec.out), "error": job.error} for job in jobs if job.error]
    return {
        "broken": broken,
        "failed": len(broken) + sum(job.evaluation.result["failed"] for job in jobs if job.evaluation),
        "warnings": [
            *(text if len(labels) == len(jobs) else _about(labels, text) for text, labels in about.items()),
            *warnings,
            *(f"[{run['run']}] could not finish, and is left out: {run['error']}" for run in broken),
        ],
    }


def _about(labels: Sequence[str], warning: str) -> Message:
    return Message.of(warning).after(f"{name_some((f'[{label}]' for label in labels), 3)} ")


def costs(jobs: Sequence[Job], warnings: Sequence[str] = ()) -> dict[str, Any]:
    runs = []
    for job in jobs:
        try:
            runs.append({"run": job.label, **dry_run(job.spec)})
        except EarmarkError as error:
            job.error = str(error.message)
    said = [*warnings, *(_about([run["run"]], text) for run in runs for text in run["warnings"])]
    return {
        "dry_run": True,
        "runs": runs,
        **{key: sum(run[key] for run in runs) for key in _TOTALLED},
        **shortcomings(jobs, said),
    }


def _write_views(evaluations: Sequence[Evaluation], out: Path, warnings: list[str]) -> list[str]:
    from earmark.reports.methods import write_methods
    from earmark.reports.page import write_report
    from earmark.reports.paper import write_table

    writers: dict[str, Any] = {
        "table.tex": write_table,
        "table.csv": write_table,
        "methods.md": write_methods,
        "report.html": write_report,
    }
    if find_spec("matplotlib"):
        from earmark.reports.plots import write_plot

        columns = {evaluation.benchmark.label for evaluation in evaluations}
        has_noise = any(spec.startswith("noise:") for e in evaluations for spec in e.result["setup"]["perturbations"])
        kinds = ["bars", *["radar"] * (len(columns) > 2), *["curve"] * has_noise]
        writers.update({f"{kind}.pdf": lambda runs, path: write_plot(runs, path, path.stem) for kind in kinds})
    written = []
    for name, write in writers.items():
        try:
            with catch_warnings(record=True) as raised:  # each file would repeat the same ones
                simplefilter("always", EarmarkWarning)
                write(evaluations, out / name)
            warnings += [text for text in dict.fromkeys(str(each.message) for each in raised) if text not in warnings]
            written.append(str(out / name))
        except EarmarkError as error:
            (out / name).unlink(missing_ok=True)  # an earlier one would pass for this suite's
            warnings.append(error.message.after(f"{name} {NOT_WRITTEN}: "))
    return written
