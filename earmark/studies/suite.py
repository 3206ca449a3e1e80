"""`earmark suite`: models by benchmarks by conditions, from one file to the paper's table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from warnings import catch_warnings, simplefilter

from earmark.core.result import Result
from earmark.errors import EarmarkError, EarmarkWarning, InputError, Message, SettingError, name_some, warn, warned
from earmark.evaluation.score import PathLike
from earmark.runs.execute import dry_run
from earmark.settings import Positive, Text, changed, parse, refuse_unknown, setting
from earmark.studies.scheduler import Job, carry_out
from earmark.studies.suite_file import SuiteFile
from earmark.studies.suite_plan import Plan

_TOTALLED = ("rows", "reused", "calls", "audio_hours", "estimated_tokens")


@dataclass(frozen=True)
class SuiteSettings:
    dry_run: bool = setting(False, "check the file and total what is left to do, and send nothing")
    model_version: Text | None = setting(None, "your label for the Python functions; they resume under it", "LABEL")
    keep_replies: bool = setting(False, "resume although a model may have changed")
    ray: bool = setting(False, "spread each run's rows over a Ray cluster")
    workers: Positive | None = setting(
        None, "copies of the model that --ray loads (default: one per GPU, else per CPU)", "N"
    )
    progress: bool = setting(False, "show progress on standard error", has_flag=False)


def suite(file: PathLike, out: PathLike, **settings: Any) -> dict[str, Any]:
    """Run a suite file into the folder `out`, and return what `--json` prints. Calling it again resumes."""
    return warned(run_suite(Path(file), Path(out), **settings)[0])


def run_suite(file: Path, out: Path, **given: Any) -> tuple[dict[str, Any], list[Result]]:
    refuse_unknown(given, "Outside its file, a suite", SuiteSettings)
    settings, out = parse(SuiteSettings, given), out.expanduser()
    overrides = {each.name: value for each, value in changed(settings) if each.name != "progress"}
    plan = Plan(SuiteFile(file.expanduser()), out, overrides)
    if not plan.jobs:
        raise InputError(f"{file} has no pair that can run. {plan.skipped[0]['reason']}")
    if settings.model_version and all(job.spec.execution.model_version != settings.model_version for job in plan.jobs):
        raise SettingError("--model-version labels Python functions, and this suite has none.", remedy="Leave it out.")
    if others := {path.parent for path in out.absolute().glob("*/*/run.json")} - {job.spec.out for job in plan.jobs}:
        warn(
            f"{out} also holds runs that are not in this suite: {name_some(sorted(others), 3)}. "
            "If you have renamed a model, stop and rename its folder too, or its runs are made again."
        )
    warnings = _skipped(plan.skipped)
    skipped = [{**pair, "reason": str(pair["reason"])} for pair in plan.skipped]
    if settings.dry_run:
        return {**costs(plan.jobs, warnings), "skipped": skipped}, []
    carry_out(plan.jobs, settings.progress)
    results = [job.result for job in plan.jobs if job.result]
    views = _write_views(results, out, warnings)
    return {"runs": results, "skipped": skipped, **views, **shortcomings(plan.jobs, warnings)}, results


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
        for text in job.result["warnings"] if job.result else ():
            about.setdefault(text, []).append(job.label)
    broken = [{"run": job.label, "folder": str(job.spec.out), "error": job.error} for job in jobs if job.error]
    return {
        "broken": broken,
        "failed": len(broken) + sum(job.result["failed"] for job in jobs if job.result),
        "warnings": [
            *(text if len(labels) == len(jobs) else _about(labels, text) for text, labels in about.items()),
            *warnings,
            *(f"[{run['run']}] could not finish, and is left out: {run['error']}" for run in broken),
        ],
    }


def _about(labels: Sequence[str], warning: str) -> str:
    return f"{name_some((f'[{label}]' for label in labels), 3)} {warning}"


def costs(jobs: Sequence[Job], warnings: Sequence[str] = ()) -> dict[str, Any]:
    runs = []
    for job in jobs:
        try:
            runs.append({"run": job.label, **dry_run(job.spec)})
        except EarmarkError as error:
            job.error = str(error)
    said = [*warnings, *(_about([run["run"]], text) for run in runs for text in run["warnings"])]
    return {
        "dry_run": True,
        "runs": runs,
        **{key: sum(run[key] for run in runs) for key in _TOTALLED},
        **shortcomings(jobs, said),
    }


def _write_views(results: Sequence[Result], out: Path, warnings: list[str]) -> dict[str, list[str]]:
    """The `files` that were written, and those that stay `unwritten`, with the reasons among the warnings."""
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

        columns = {result.benchmark.label for result in results}
        has_noise = any(spec.startswith("noise:") for each in results for spec in each["setup"]["perturbations"])
        kinds = ["bars", *["radar"] * (len(columns) > 2), *["curve"] * has_noise]
        writers.update({f"{kind}.pdf": lambda runs, path: write_plot(runs, path, path.stem) for kind in kinds})
    views: dict[str, list[str]] = {"files": [], "unwritten": []}
    for name, write in writers.items() if results else ():
        try:
            with catch_warnings(record=True) as raised:  # each file would repeat the same ones
                simplefilter("always", EarmarkWarning)
                write(results, out / name)
            warnings += [text for text in dict.fromkeys(str(each.message) for each in raised) if text not in warnings]
            views["files"].append(str(out / name))
        except EarmarkError as error:
            (out / name).unlink(missing_ok=True)  # an earlier one would pass for this suite's
            views["unwritten"].append(str(out / name))
            warnings.append(f"{name} was not written: {error}")
    return views
