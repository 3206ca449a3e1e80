"""What kinds of errors a model makes."""

from __future__ import annotations

import random
from collections import Counter
from pathlib import Path

from earmark.benchmarks.base import Evaluation
from earmark.errors import CallError, counted
from earmark.runs.spec import RunSpec
from earmark.studies.findings import Answer
from earmark.verdicts import scored
from earmark.core.display import Cell, Table

_SAMPLED = 50
_CAUSES = ("perception", "reasoning", "knowledge", "unclear")


def mistakes(baseline: Evaluation, spec: RunSpec) -> Answer:
    result = baseline.result
    unread = {kind: count for kind, count in result["unread_by_kind"].items() if count}
    wrong = sum(verdict.status == "read" and verdict.points < 1 for verdict in baseline.verdicts)
    kinds = ", ".join(f"{count:,} {kind.replace('_', ' ')}" for kind, count in unread.items())
    text = f"Of {counted(result['n'], 'row')}, {wrong:,} got a reply that was read and missed full marks"
    answer = Answer(
        "What kinds of errors?",
        "see the text",
        f"{text}, and {result['unread']:,} got a reply that picks nothing ({kinds})." if kinds else f"{text}.",
        None,
        {"wrong": wrong, "unread_by_kind": result["unread_by_kind"]},
    )
    answer.tables += baseline.benchmark.error_tables(baseline.verdicts)
    if spec.scoring.judging.judge_model:
        _add_causes(answer, baseline, spec)
    return answer


def _add_causes(answer: Answer, baseline: Evaluation, spec: RunSpec) -> None:
    """The judge sorts a seeded sample of the wrong replies."""
    from earmark.scoring.judge import Case

    wrong = sorted(
        (v for v in scored(baseline.verdicts) if v.status == "read" and v.points < 1 and v.gold), key=lambda v: v.uid
    )
    sample = random.Random(spec.selection.seed).sample(wrong, min(_SAMPLED, len(wrong)))
    cases = []
    for verdict in sample:
        prompt, reply = baseline.benchmark.transcript(verdict)
        cases.append(
            Case(
                "cause",
                {"task": verdict.task, "prompt": prompt, "answer": verdict.gold, "reply": reply},
                {"cause": _CAUSES},
            )
        )
    with spec.scoring.grading(baseline.benchmark, {}, Path(__file__).parent / "prompts") as grading:
        if not (grading.judge and cases):
            return
        judge, rulings = grading.judge.name, grading.judge.rule(cases)
    causes = {
        v.uid: ruling["cause"] for v, ruling in zip(sample, rulings, strict=True) if not isinstance(ruling, CallError)
    }
    counts, failed = Counter(causes.values()), len(sample) - len(causes)
    answer.figures["causes"] = {
        "labelled_by": judge,
        "model_labelled": True,
        "counts": {cause: counts[cause] for cause in _CAUSES},
        "failed": failed,
        "rows": causes,
    }
    told = ", ".join(f"{counts[cause]} {cause}" for cause in _CAUSES)
    answer.text += (
        f" A seeded sample of {counted(len(sample), 'wrong reply', 'wrong replies')}, "
        f"model-labelled by {judge}: {told}."
    )
    answer.text += f" The judge failed on {failed} of them." if failed else ""
    rows: list[list[Cell]] = [[v.uid, v.task, v.gold, v.read, causes.get(v.uid)] for v in sample]
    note = f"Model-labelled by {judge}, which read the question and the reply and did not hear the audio."
    answer.tables.append(
        Table("Causes of wrong replies", ["Row", "Task", "True answer", "Picked", "Cause"], rows, note)
    )
