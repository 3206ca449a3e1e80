"""MHB: macro-F1 per task over its whole class list, weighted by the tasks' instances."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from earmark.benchmarks.base import Grading
from earmark.benchmarks.base.picks import judge_picks
from earmark.benchmarks.mhb.chance import expected_macro_f1
from earmark.loaders.mhb.metadata import source_facts
from earmark.scoring.extract.labels import read_label
from earmark.results import Figures, Row, is_cut_off
from earmark.stats.resampling import Array, clipped, cluster_codes, interval, ratio
from earmark.verdicts import Summary, Verdict, group_by, mean, scored, start_verdict

INVALID = "(invalid)"
_ANSWER_PREFIX = "The classification result is:"


def strict_label(reply: object, classes: Sequence[str]) -> str | None:
    """The reply if it is exactly a label, alone or as `gt_text` words it."""
    label = "" if reply is None else str(reply).strip().removeprefix(_ANSWER_PREFIX).strip()
    return label if label in classes else None


def grade(rows: Sequence[Row], grading: Grading) -> list[Verdict]:
    verdicts = []
    for row in rows:
        classes, recording = row["gt_result"]["class_list"], source_facts(row).get("ori_file_path")
        # Windows cut from one recording are not independent.
        cluster = f"{row['task_name']}/{recording}" if recording else None
        verdict = start_verdict(row, row["task_name"], gold=row["gt_result"]["gt_class"][0], cluster=cluster)
        if verdict.status == "unread":
            reading = read_label(row["prediction"], classes, cut_off=is_cut_off(row))
            verdict.reason, verdict.detail["official"] = (
                reading.rule,
                strict_label(row["prediction"], classes),
            )
            _award(verdict, None if reading.option is None else classes[reading.option])
        verdicts.append(verdict)

    def describe(row: Row) -> tuple[str, dict[str, str]]:
        return row["prompt"], {str(n): label for n, label in enumerate(row["gt_result"]["class_list"], 1)}

    judge_picks(verdicts, grading, describe, lambda v, key: _award(v, describe(v.row)[1][key] if key else None))
    for verdict in scored(verdicts):
        verdict.detail["differs"] = verdict.read != verdict.detail.get("official")
    return verdicts


def _award(verdict: Verdict, label: str | None) -> None:
    verdict.status, verdict.read, verdict.points = (
        "read" if label else "unread",
        label,
        float(label == verdict.gold),
    )


def classes_of(verdicts: Iterable[Verdict]) -> list[str]:
    ordered = sorted(verdicts, key=lambda verdict: verdict.uid)
    lists = dict.fromkeys(tuple(verdict.row["gt_result"]["class_list"]) for verdict in ordered)
    return list(dict.fromkeys(label for labels in lists for label in labels))


def macro_f1(gold: Sequence[str | None], predicted: Sequence[str | None], classes: Sequence[str]) -> float:
    """In percent. None is an invalid reply, and a class that is never right stays in the mean as zero."""
    hits = Counter(label for label, guess in zip(gold, predicted, strict=True) if label == guess)
    claims = Counter([*gold, *predicted])
    return 100 * math.fsum(2 * hits[label] / claims[label] for label in classes if claims[label]) / len(classes)


class WeightedMacroF1:
    """`score` as a function of row weights."""

    def __init__(self, verdicts: Sequence[Verdict]) -> None:
        self.tasks = []
        tasks = np.array([verdict.task for verdict in verdicts])
        for task, group in group_by(verdicts, lambda verdict: verdict.task).items():
            classes = np.array(classes_of(group), dtype=object)
            gold = np.array([verdict.gold for verdict in group], dtype=object)[:, None] == classes
            read = np.array([verdict.read for verdict in group], dtype=object)[:, None] == classes
            rows = np.flatnonzero(tasks == task)
            # Neighbouring rows need no copy, and one product gives the hits, the claims and the task's size.
            where = slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] < len(rows) else rows
            self.tasks.append((where, np.column_stack([2.0 * (gold & read), 1.0 * gold + read, np.ones(len(rows))]).T))

    def __call__(self, weights: Array) -> Array:
        total, size = np.zeros(len(weights)), np.zeros(len(weights))
        for rows, parts in self.tasks:
            sums = parts @ weights[:, rows].T
            hits, claims = np.split(sums[:-1], 2)
            total += (hits / np.where(claims, claims, 1)).mean(axis=0) * sums[-1]
            size += sums[-1]
        return 100 * ratio(total, size)


def _ci95(verdicts: Sequence[Verdict]) -> list[float] | None:
    return clipped(interval(WeightedMacroF1(verdicts), cluster_codes(verdicts)), 0, 100) if verdicts else None


def _task_summary(verdicts: Sequence[Verdict]) -> Summary:
    classes, n = classes_of(verdicts), len(verdicts)
    gold, read = [verdict.gold for verdict in verdicts], [verdict.read for verdict in verdicts]
    counts, pairs = Counter(gold), Counter(zip(gold, read, strict=True))
    commonest = max(counts.values())
    return {
        "score": (score := macro_f1(gold, read, classes)),
        "ci95": _ci95(verdicts),
        "chance": expected_macro_f1(verdicts, classes),
        "n": n,
        "macro_f1": score,
        "accuracy": 100 * sum(verdict.points for verdict in verdicts) / n,
        "success_rate": 100 * sum(label is not None for label in read) / n,
        "majority": 200 * commonest / ((n + commonest) * len(classes)),
        "confusion": {
            "gold": classes,
            "predicted": [*classes, INVALID],
            "counts": [[pairs[label, guess] for guess in (*classes, None)] for label in classes],
        },
    }


def _weighted(summaries: Iterable[Summary], *keys: str) -> dict[str, Any]:
    tasks = list(summaries)
    n = sum(task["n"] for task in tasks)
    return {
        **{key: math.fsum(task[key] * task["n"] for task in tasks) / n if n else None for key in keys},
        "n": n,
    }


def official(tasks: dict[str, list[Verdict]]) -> dict[str, Any]:
    by_task = {}
    for task, verdicts in tasks.items():
        strict = [verdict.detail.get("official") for verdict in verdicts]
        by_task[task] = {
            "score": macro_f1([verdict.gold for verdict in verdicts], strict, classes_of(verdicts)),
            "success_rate": 100 * sum(label is not None for label in strict) / len(verdicts),
            "n": len(verdicts),
        }
    return {**_weighted(by_task.values(), "score", "success_rate"), "by_task": by_task}


def aggregate(verdicts: Sequence[Verdict]) -> Figures:
    counted = scored(verdicts)
    tasks = group_by(counted, lambda verdict: verdict.task)
    by_task = {task: _task_summary(group) for task, group in tasks.items()}

    def pooled(group: Sequence[Verdict]) -> Summary:
        summaries = [by_task[task] for task in sorted({verdict.task for verdict in group})]
        return {
            **_weighted(summaries, "score", "chance", "accuracy", "success_rate", "majority"),
            "ci95": _ci95(group),
        }

    return {
        **pooled(counted),
        "unweighted_score": mean(summary["score"] for summary in by_task.values()),
        "official": official(tasks),
        "differs_from_official": sum(verdict.detail["differs"] for verdict in counted),
        "by_domain": {name: pooled(group) for name, group in group_by(counted, lambda v: v.row["domain"]).items()},
        "by_task": by_task,
    }
