"""`earmark suite`: models by benchmarks by conditions, from one file to the paper's table."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import Any
from warnings import catch_warnings, simplefilter

from earmark.core.result import Result
from earmark.errors import EarmarkError, EarmarkWarning, InputError, Message, SettingError, name_some, warned
from earmark.evaluation.score import PathLike
from earmark.models import spec_name
from earmark.runs.execute import dry_run
from earmark.runs.folder import RunFolder
from earmark.runs.manifest import continues, manifest_of
from earmark.runs.selection import select
from earmark.runs.shards import differences
from earmark.runs.spec import RunSpec
from earmark.settings import Positive, Text, changed, parse, refuse_unknown, setting
from earmark.studies.scheduler import Job, carry_out
from earmark.studies.suite_file import SuiteFile
from earmark.studies.suite_plan import Plan
from earmark.support.own_files import is_ours, refuse_foreign

_TOTALLED = ("rows", "reused", "calls", "audio_hours", "estimated_tokens")
_VIEWS = ("table.tex", "table.csv", "methods.md", "report.html", "bars.pdf", "radar.pdf", "curve.pdf")


@dataclass(frozen=True)
class SuiteSettings:
    dry_run: bool = setting(False, "check the file and total what is left to do, and send nothing")
    max_calls: Positive | None = setting(None, "stop after N calls in all; repeat the command to go on", "N")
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
    _refuse_renamed(plan.jobs, out)
    refuse_foreign(*(out / name for name in _VIEWS))
    warnings = _skipped(plan.skipped)
    skipped = [{**pair, "reason": str(pair["reason"])} for pair in plan.skipped]
    if settings.dry_run:
        return {**costs(plan.jobs, warnings), "skipped": skipped}, []
    carry_out(plan.jobs, settings.progress)
    results = [job.result for job in plan.jobs if job.result]
    views = _write_views(results, out, warnings)
    return {"runs": results, "skipped": skipped, **views, **shortcomings(plan.jobs, warnings)}, results


def _refuse_renamed(jobs: Sequence[Job], out: Path) -> None:
    """A new name may also stand for new weights at the same address, so only the user can move the replies."""
    others = {path.parent for path in out.absolute().glob("*/*/run.json")} - {job.spec.out for job in jobs}
    new = [job for job in jobs if not RunFolder.at(job.spec.out)]
    for folder, job in product(map(RunFolder, sorted(others)), new):
        with suppress(EarmarkError):  # a damaged folder holds nothing to reuse, and a broken job is reported later
            if _holds(folder, job.spec):
                break
    else:
        return
    raise InputError(
        f"{folder.path} already holds the run [{job.label}] under another name, so it would be paid for twice.",
        remedy=f"If you have renamed it, move that folder to {job.spec.out}. If it is another model, give it a "
        "`model_version`.",
    )


def _holds(folder: RunFolder, spec: RunSpec) -> bool:
    old = folder.manifest()
    if (old.model, old.benchmark, old.config) != (spec_name(spec.model), spec.benchmark.name, spec.benchmark.config):
        return False
    data, chosen = spec.load(), spec.selection
    new = manifest_of(spec, data, select(data, chosen.limit, chosen.seed, chosen.shard))
    # A function without a label may be the same too, though it would resume only with --keep-replies.
    kept = replace(spec, execution=replace(spec.execution, keep_replies=True))
    has_replies = any(not record.get("error") for _, record in folder.records())
    return has_replies and "version" not in differences(old, new) and continues(folder, new, kept, data)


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
            if is_ours(out / name):  # an earlier one would pass for this suite's
                (out / name).unlink(missing_ok=True)
            views["unwritten"].append(str(out / name))
            warnings.append(f"{name} was not written: {error}")
    return views
