"""HPSU's own rules and its judge's verdicts, in plain words."""

from __future__ import annotations

from earmark.benchmarks.base.plain import NOT_AN_OPTION
from earmark.loaders.hpsu.records import MULTIPLE
from earmark.verdicts import Verdict

RULES = {
    "yes or no": "The reply was read as a yes or a no.",
    "neither yes nor no": "The reply says neither yes nor no.",
    "restated a statement": "The reply repeats one of the two statements, which counts as choosing that one.",
    "named the answer, which was not offered": "The reply names the true answer in its own words.",
}
# What the judge found in the reply, for each of its verdicts.
FINDINGS = {
    "right": "the true answer",
    "wrong": "a wrong answer, or none",
    "similar": "the option that is close to the true answer",
    "middle": "the option that lies between the true answer and its opposite",
    "opposite": "the opposite of the true answer",
    "blank": "none of the options",
    "Perfect": "exactly the true labels",
    "Incomplete": "some of the true labels and nothing else",
    "Incorrect": "a label that is not true, or no label",
}


def how_graded(verdict: Verdict) -> str | None:
    if verdict.detail.get("judged"):
        return f"The judge found that the reply gives {FINDINGS[verdict.detail['outcome']]}."
    return RULES.get(verdict.reason)


def judged_answer(verdict: Verdict) -> str | None:
    """HPSU's judge grades a reply without naming an option, so this is as much as its verdict tells."""
    grade = verdict.detail["outcome"]
    if grade in ("right", "Perfect"):
        return verdict.gold
    return (verdict.row["attributes"] or {}).get(grade) or FINDINGS[grade]


def notes(verdict: Verdict) -> tuple[str, ...]:
    if not verdict.detail.get("unanswerable"):
        return ()
    if verdict.row["metric"] == MULTIPLE:
        return ("A true label is not among the options, so no pick can earn full points.",)
    return (f"{NOT_AN_OPTION} A reply that names that answer still earns the point, as it does from the authors.",)
