"""`earmark export`: a benchmark as a dataset, or a run for a model card or a challenge."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from earmark.errors import InputError, SettingError, counted, name_some, warn
from earmark.evaluation.folder import RunFolder
from earmark.evaluation.importers.run import read_run
from earmark.evaluation.joining import join
from earmark.evaluation.returned import raise_warnings
from earmark.evaluation.sources import PathLike, evaluate_paths
from earmark.exports.submission import write_submission
from earmark.settings import path, setting, switch, take


@dataclass(frozen=True)
class ExportSettings:
    push: str | None = setting(
        None, "upload the dataset, without the tasks that may not be redistributed", metavar="REPO"
    )
    public: bool = setting(False, "make the dataset that --push uploads public (default: private)", switch)
    scores: Path | None = setting(None, "in place of the dataset, add a run's scores to DIR/README.md", path, "RUN")
    submission: Path | None = setting(
        None, "in place of the dataset, write a run in the challenge's layout", path, "RUN"
    )

    def __post_init__(self) -> None:
        if sum(map(bool, (self.push, self.scores, self.submission))) > 1:
            raise SettingError("Give only one of --push, --scores and --submission.")
        if self.public and not self.push:
            raise SettingError("--public applies to an upload.", remedy="Add --push REPO.")


def export(benchmark: str, out: PathLike, **settings: Any) -> Path:
    """Write a benchmark as Parquet files for stock `datasets`, and return the folder `out`.

    With `scores` it adds a run's scores to a model card instead, and with `submission` it writes a run in the layout
    of the benchmark's challenge.
    """
    raise_warnings(write_export(benchmark, Path(out), **settings))
    return Path(out)


def write_export(benchmark: str, out: Path, progress: bool = False, **given: Any) -> dict[str, Any]:
    """Returns `done`, the lines that say what was written, with `warnings` and the count of `failed` rows."""
    asked = take(ExportSettings, given)
    if asked.scores:
        from earmark.exports.model_card import write_results

        evaluations = evaluate_paths([asked.scores], benchmark, is_one_system=True, progress=progress, **given)
        if poorer := next((evaluation for evaluation in evaluations if evaluation.lacks), None):
            raise InputError(
                f"{poorer.path} was graded with settings that are not given here.",
                remedy=f"Add {name_some(poorer.lacks)}, or --regrade.",
            )
        written = dict.fromkeys(path for evaluation in evaluations for path in write_results(evaluation, out))
        warnings = dict.fromkeys(warning for evaluation in evaluations for warning in evaluation.result["warnings"])
        return {"done": [f"Wrote the scores into {path}" for path in written], "warnings": list(warnings), "failed": 0}
    if asked.submission and given:
        warn(f"A submission is written from its run alone, so this changes nothing: {name_some(given)}.")
    done = _submission(benchmark, asked.submission, out) if asked.submission else _dataset(benchmark, out, asked, given)
    return {"done": done, "warnings": [], "failed": 0}


def _dataset(benchmark: str, out: Path, asked: ExportSettings, given: dict[str, Any]) -> list[str]:
    from earmark.exports import dataset

    made = dataset.export_dataset(benchmark, out, for_upload=bool(asked.push), **given)
    done = [f"Wrote {counted(sum(made.counts.values()), 'row')} to {out}, in the configs {', '.join(made.configs)}."]
    if made.left_out:
        done.append(f"Left out, because they may not be redistributed: {', '.join(sorted(made.left_out))}.")
    if asked.push:
        done.append(
            f"Pushed to {dataset.push(made, asked.push, asked.public)}"
            + ("" if asked.public else ", which is private.")
        )
    return done


def _submission(name: str, run: Path, out: Path) -> list[str]:
    folder = RunFolder.at(run)
    if folder is None or folder.manifest()["benchmark"] != name.lower():
        raise InputError(f"{run} is not a run folder of {name}.")
    predictions = read_run(folder)
    joined = join(predictions.benchmark, predictions.records, None, predictions.planned)
    if joined.pending or any(row["error"] for row in joined.rows):
        raise InputError(f"{run} is unfinished.", remedy="Repeat its command, then export it.")
    write_submission(predictions, joined.rows, out)
    return [f"Wrote {counted(len(joined.rows), 'row')} to {out}"]
