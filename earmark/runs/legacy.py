"""Reading the folders of format 1. Earmark 0.2 kept verdicts in them, and 0.1 only the figures."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import msgspec

from earmark.core.example import Example
from earmark.core.reply import Reply
from earmark.core.result import Result
from earmark.core.run import Run
from earmark.core.verdict import Verdict
from earmark.errors import InputError
from earmark.loaders.hpsu.records import YES_NO
from earmark.loaders.json_text import read_json
from earmark.runs.folder import RunFolder
from earmark.scoring.grading import Graded, Method, grade, subject
from earmark.scoring.settings import JudgeSettings, ScoreSettings
from earmark.scoring.summary import summarise
from earmark.settings import settings_of
from earmark.support.storage import Journal, digest

_FIELDS = ("uid", "task", "status", "points", "chance", "read", "gold", "reason", "cluster", "detail")
_NOT_REACHED = ("the run did not reach it", "not tried, as ", "judge: not tried, as ")
_FIGURES = ("score", "ci95", "chance", "n")


def graded(folder: RunFolder, run: Run) -> Graded | None:
    """What the folder says of how it was graded. It has no verdicts if those cannot be had without a call."""
    if header := folder.header():
        return _from_verdicts(folder, run, header)
    stored = _stored_result(folder)
    needs = ["--judge-model"] if stored.get("judge") else []
    if "people" in str(stored.get("rated_by")):
        needs.append("--ratings")
    if not needs:
        return None
    with suppress(InputError):
        found = _from_cache(run, stored["judge"]) if stored.get("judge") else None
        if found and _gives(run, found, stored):
            return found
    return Graded(Method(options={}, scoring={}, needs=needs), [])


def figures_alone(folder: RunFolder, run: Run) -> Result:
    """The stored figures of a folder whose verdicts are lost. They can be shown, but not tested."""
    stored, fresh = _stored_result(folder), summarise(run, grade(run, ScoreSettings()))
    if stored["n"] + stored["failed"] + stored.get("unscored", 0) < len(run.manifest.uids):
        raise InputError(
            f"{folder.path} has gained rows since it was graded.",
            remedy="Add --judge-model or --ratings to grade them.",
        )
    reason = "its verdict was not kept; score the folder again with its judge or ratings"
    verdicts = [
        Verdict(uid, e.task, "unscored", reason=reason, labels=dict(e.labels)) for uid, e in run.examples.items()
    ]
    metrics = {name: {**dict.fromkeys(_FIGURES), "n": 0} for name in fresh["metrics"]}
    metrics[fresh["metric"]] = {key: stored[key] for key in _FIGURES}
    ours = {key: fresh[key] for key in ("name", "marks", "setup", "signature", "format_version")}
    figures = {**fresh, **stored, **ours, "metrics": metrics, "warnings": [mark["text"] for mark in fresh.marks]}
    judge = stored.get("judge")
    figures["setup"]["judge"] = judge and {"model": judge["model"], "mode": judge["mode"], "templates": None}
    figures["signature"] = figures["signature"].replace("judge:none", "judge:unknown")
    return Result(figures, run.benchmark, lambda: verdicts, lambda: run, folder.path)


def _stored_result(folder: RunFolder) -> dict[str, Any]:
    stored = read_json(folder.result_path) if folder.result_path.exists() else {}
    return stored if isinstance(stored, dict) else {}


def _gives(run: Run, found: Graded, stored: dict[str, Any]) -> bool:
    score = summarise(run, found)["score"]
    is_whole = not any(verdict.failure == "not_reached" for verdict in found.verdicts)
    return is_whole and None not in (score, stored["score"]) and math.isclose(score, stored["score"], abs_tol=1e-6)


def _from_cache(run: Run, account: dict[str, Any]) -> Graded | None:
    """Grade by the rulings that an endpoint gave earlier. It is never called, as a folder may come from anyone."""
    from earmark.scoring.judge.cached import CachedJudge

    if not account.get("endpoint"):
        return None
    own = JudgeSettings(account["model"], account["endpoint"], "", judge=account["mode"])
    found = grade(run, ScoreSettings(judging=own), judge=CachedJudge(own))
    found.method.account = account
    return found


def _from_verdicts(folder: RunFolder, run: Run, header: dict[str, Any]) -> Graded:
    found = Graded(msgspec.convert(header, Method), [])
    flags = {"--judge-model", *(each.flag for _, each in settings_of(run.benchmark.grader.settings))}
    found.method.needs = [flag for flag in found.method.needs if flag in flags]
    for line in (record for _, record in Journal(folder.verdicts_path) if record):
        if "ruling_on" in line:
            found.rulings[line["ruling_on"]] = line["ruling"]
        elif example := run.examples.get(line.get("uid", "")):
            verdict, reply = Verdict(**{key: line[key] for key in _FIELDS}), run.replies[example.id]
            if verdict.status == "failed" or verdict.detail.get("failed_as_wrong"):
                verdict.reason = verdict.reason.removeprefix("failed, and counts as wrong: ")
                verdict.failure = "not_reached" if verdict.reason.startswith(_NOT_REACHED) else "failed"
            verdict.subject = subject(example, reply) if line["subject"] == _subject(run, example, reply) else ""
            found.verdicts.append(verdict)
    judge = found.method.judge or {}
    if judge.pop("code", None) and judge["model"].startswith("python:"):  # its rulings went by a hash of its code
        identity = digest([[judge["model"], judge["generation"], None]])[:8]
        found.rulings.update({identity + key[8:]: ruling for key, ruling in list(found.rulings.items())})
    found.method.judge = {**judge, "version": None} if judge else None
    return found


def _subject(run: Run, example: Example, reply: Reply) -> str:
    row, columns = example.row, run.benchmark.data.columns
    question: Sequence[Any] = [*map(row.get, (*columns.options, *columns.reference))]
    if run.benchmark.name == "hpsu":
        question = [*question, row["selected_field"] if row["metric"] == YES_NO else None]
    elif "speech_segments" in row:
        question = [row["speech_segments"]]
    elif "turns" in row:
        question = [[turn["input_text"], turn["input_emotion"]] for turn in row["turns"]]
    said = reply.text if reply.outputs is None else {**reply.outputs, "folder": None}
    return digest([question, said, reply.state == "failed", False])[:12]
