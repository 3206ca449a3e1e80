"""HPSU's figures: ours with intervals, and the official summary in its own shape."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from earmark.benchmarks.base.picks import unanswerable
from earmark.benchmarks.hpsu.rules import OUTCOMES
from earmark.errors import Message, counted, name_some
from earmark.loaders.hpsu.records import GRADED, MULTIPLE, TASKS
from earmark.results import Figures
from earmark.verdicts import Verdict, accuracy, breakdown, group_by, mean, percent, scored


def _language(verdict: Verdict) -> str:
    return str(verdict.row["language"])


def _outcomes(verdicts: Sequence[Verdict], rule: str) -> dict[str, int]:
    counts = Counter(verdict.detail["outcome"] for verdict in verdicts)
    return {outcome: counts[outcome] for outcome in OUTCOMES[rule]}


def _total_and_score(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    return {"total": len(verdicts), "score": percent(mean(verdict.points for verdict in verdicts))}


def _official_task(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    rule = verdicts[0].row["metric"]
    counts = _outcomes(verdicts, rule)
    tally = counts if rule == MULTIPLE else {"right": counts["right"]}
    return {
        "metric": rule,
        **_total_and_score(verdicts),
        **tally,
        **({"types_dist": counts} if rule == GRADED else {}),
    }


def official(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    """The authors' script sees only the rows in the prediction file."""
    seen = [verdict for verdict in scored(verdicts) if verdict.status != "missing"]
    tasks = {task: _official_task(group) for task, group in group_by(seen, lambda verdict: verdict.task).items()}
    return {
        "overall": {"score": mean(task["score"] for task in tasks.values())},
        "by_category": {
            name: _total_and_score(group) for name, group in group_by(seen, lambda v: v.row["category"]).items()
        },
        "by_sub_category": tasks,
        "by_language": {name: _total_and_score(group) for name, group in group_by(seen, _language).items()},
    }


def aggregate(verdicts: Sequence[Verdict], has_judge: bool) -> Figures:
    graded = [verdict for verdict in scored(verdicts) if verdict.row["metric"] == GRADED]
    result = {
        **accuracy(verdicts, over_tasks=True),
        "official": official(verdicts),
        "answer_not_offered": sum(bool(verdict.detail.get("answer_not_offered")) for verdict in verdicts),
        **unanswerable(verdicts),
        "by_task": breakdown(verdicts, lambda verdict: verdict.task),
        "by_category": breakdown(verdicts, lambda verdict: verdict.row["category"]),
        "by_language": breakdown(verdicts, _language),
        "by_language_and_task": {
            language: breakdown(group, lambda verdict: verdict.task)
            for language, group in group_by(verdicts, _language).items()
        },
        "distractors": {
            name: _outcomes(group, GRADED)
            for name, group in {"all": graded, **group_by(graded, lambda v: v.task)}.items()
        },
    }
    if strange := sorted({verdict.task for verdict in verdicts} - set(TASKS)):
        result["warnings"].append(
            f"These are not HPSU's tasks, yet each counts as one in the mean: {name_some(strange)}."
        )
    unread = sum(verdict.status == "unread" for verdict in verdicts)
    hopeful = (
        [replace(v, points=1.0) if v.status == "unread" else v for v in verdicts] if unread and not has_judge else None
    )
    result["score_upper_bound"] = accuracy(hopeful, over_tasks=True)["score"] if hopeful else result["score"]
    if hopeful:
        result["warnings"].append(
            Message(
                f"{counted(unread, 'unread reply earns', 'unread replies earn')} nothing. With a judge the score could "
                f"rise to {result['score_upper_bound']:.2f} at most.",
                "To use one, add --judge-model NAME.",
            )
        )
    return result
