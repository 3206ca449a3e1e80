"""Grading an answer in the model's own words, which only a judge can do."""

from __future__ import annotations

from earmark.core.example import Example
from earmark.core.grader import Case, Grader, Grading, Ruling
from earmark.core.reply import Reply
from earmark.core.verdict import Verdict


class OpenAnswer(Grader):
    """A point if the judge finds that the reply gives the reference."""

    takes_judge = True

    def read(self, example: Example, reply: Reply, verdict: Verdict, grading: Grading) -> None:
        if grading.judge is None and verdict.status != "failed":
            verdict.status, verdict.reason = "unscored", "needs a judge"

    def case(self, example: Example, reply: Reply, verdict: Verdict) -> Case:
        facts = {"question": example.question, "reference": example.reference, "reply": reply.text}
        return Case("answer", facts, {"verdict": ("right", "wrong")})

    def apply(self, example: Example, verdict: Verdict, ruling: Ruling) -> None:
        verdict.points = float(ruling["verdict"] == "right")
