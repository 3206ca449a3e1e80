"""MHB: macro-F1 per task over its whole class list, weighted by the tasks' instances."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from earmark.benchmarks.mhb.chance import expected_macro_f1
from earmark.core.benchmark import Figures
from earmark.core.example import Example
from earmark.core.grader import Case, Grader, Grading, Ruling
from earmark.core.marks import Mark
from earmark.core.metric import Counts, Metric, Totals
from earmark.core.reply import Reply
from earmark.core.verdict import Verdict, group_by, scored
from earmark.scoring.extract.labels import read_label
from earmark.scoring.graders.choice import differs_from_official, pick_case
from earmark.scoring.metrics import mean
from earmark.scoring.statistics import value

INVALID = "(invalid)"
_SUSPICIOUS_LOSS = 0.1
_ANSWER_PREFIX = "The classification result is:"


def strict_label(reply: str | None, classes: Sequence[str]) -> str | None:
    """The reply if it is exactly a label, alone or as `gt_text` words it."""
    label = (reply or "").strip().removeprefix(_ANSWER_PREFIX).strip()
    return label if label in classes else None


class Label(Grader):
    """Reads one of the example's classes, by rules and by the authors' strict match."""

    takes_judge = True

    def __call__(self, examples: Sequence[Example], replies: Mapping[str, Reply], grading: Grading) -> list[Verdict]:
        verdicts = super().__call__(examples, replies, grading)
        for verdict in scored(verdicts):
            verdict.detail["differs"] = verdict.read != verdict.detail.get("official")
        return verdicts

    def read(self, example: Example, reply: Reply, verdict: Verdict, grading: Grading) -> None:
        if verdict.status == "unread":
            classes = example.labels["classes"]
            reading = read_label(reply.text, classes, cut_off=reply.is_cut_off)
            verdict.reason, verdict.detail["official"] = reading.rule, strict_label(reply.text, classes)
            _award(verdict, None if reading.option is None else classes[reading.option])

    def case(self, example: Example, reply: Reply, verdict: Verdict) -> Case:
        return pick_case(example.prompt, _numbered(example), reply)

    def apply(self, example: Example, verdict: Verdict, ruling: Ruling) -> None:
        _award(verdict, _numbered(example).get(ruling["choice"]))


def _numbered(example: Example) -> dict[str, str]:
    return {str(number): label for number, label in enumerate(example.labels["classes"], 1)}


def _award(verdict: Verdict, label: str | None) -> None:
    verdict.status, verdict.read, verdict.points = "read" if label else "unread", label, float(label == verdict.gold)


def _macro_f1(name: str, title: str, label_of: Callable[[Verdict], str | None]) -> Metric:
    def counts(verdict: Verdict) -> Counts:
        if not verdict.is_scored:
            return {}
        task, gold, label = verdict.task, verdict.gold, label_of(verdict)
        rows = {("rows", task, tuple(verdict.labels["classes"])): 1}
        if label == gold:
            return {**rows, ("hits", task, gold): 2, ("claims", task, gold): 2}
        return {**rows, ("claims", task, gold): 1, ("claims", task, label): 1}

    return Metric(name, counts, _weighted_macro_f1, title=title, chance=_chance)


def _weighted_macro_f1(totals: Totals) -> Any:
    """A class that is never right stays in its task's mean as zero."""
    sizes: dict[str, Any] = {}
    classes: dict[str, set[str]] = {}
    for key in sorted((key for key in totals if key[0] == "rows"), key=str):
        sizes[key[1]] = sizes.get(key[1], 0) + totals[key]
        classes.setdefault(key[1], set()).update(key[2])

    def f1(task: str, label: str) -> Any:
        claims = totals["claims", task, label]
        return totals["hits", task, label] / (claims + (claims == 0))

    means = {task: sum(f1(task, label) for label in sorted(labels)) / len(labels) for task, labels in classes.items()}
    return 100 * sum(means[task] * size for task, size in sizes.items()) / sum(sizes.values())


def _chance(verdicts: Sequence[Verdict]) -> float:
    tasks = group_by(verdicts, "task").values()
    return math.fsum(len(group) * expected_macro_f1(group, classes_of(group)) for group in tasks) / len(verdicts)


MACRO_F1 = _macro_f1("macro_f1", "weighted macro-F1", lambda verdict: verdict.read)
OFFICIAL = _macro_f1("official", "weighted macro-F1 by strict matching", lambda v: v.detail.get("official"))


def classes_of(verdicts: Iterable[Verdict]) -> list[str]:
    lists = dict.fromkeys(tuple(verdict.labels["classes"]) for verdict in sorted(verdicts, key=lambda v: v.uid))
    return list(dict.fromkeys(label for labels in lists for label in labels))


def _task_figures(verdicts: Sequence[Verdict]) -> Figures:
    classes, n = classes_of(verdicts), len(verdicts)
    pairs = Counter((verdict.gold, verdict.read) for verdict in verdicts)
    commonest = max(Counter(verdict.gold for verdict in verdicts).values())
    return {
        "n": n,
        "macro_f1": value(MACRO_F1, verdicts),
        "accuracy": 100 * sum(verdict.points for verdict in verdicts) / n,
        "success_rate": 100 * sum(verdict.read is not None for verdict in verdicts) / n,
        "majority": 200 * commonest / ((n + commonest) * len(classes)),
        "confusion": {
            "gold": classes,
            "predicted": [*classes, INVALID],
            "counts": [[pairs[label, guess] for guess in (*classes, None)] for label in classes],
        },
    }


def _official(verdicts: Sequence[Verdict]) -> Figures:
    valid = mean(100.0 * (verdict.detail.get("official") is not None) for verdict in verdicts)
    return {"score": value(OFFICIAL, verdicts), "success_rate": valid, "n": len(verdicts)}


def figures(verdicts: Sequence[Verdict]) -> Figures:
    counted = scored(verdicts)
    tasks = group_by(counted, "task")
    by_task = {task: _task_figures(group) for task, group in tasks.items()}

    def pooled(group: Sequence[Verdict]) -> Figures:
        keys = ("accuracy", "success_rate", "majority")
        return {key: mean(by_task[verdict.task][key] for verdict in group) for key in keys}

    lost = sum(verdict.points == 1 and verdict.detail.get("official") is None for verdict in counted)
    is_understated = lost > _SUSPICIOUS_LOSS * len(counted)
    text = (
        f"Strict matching rejects {lost:,} of the right replies, as they hold more than the label. "
        "`official` understates this model. To ask for the label alone, add --format-constraint."
    )
    return {
        "official_marks": [Mark(code="unread_by_authors", text=text)] if is_understated else [],
        **pooled(counted),
        "unweighted_score": mean(own["macro_f1"] for own in by_task.values()),
        "official": {**_official(counted), "by_task": {task: _official(group) for task, group in tasks.items()}},
        **differs_from_official(counted),
        "by_domain": {name: pooled(group) for name, group in group_by(counted, "domain").items()},
        "by_task": by_task,
    }
