"""A verdict per row, by rules where they can read the reply and by the judge where they cannot."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from earmark.benchmarks.base import Grading
from earmark.benchmarks.base.picks import needs_judge, right_options
from earmark.errors import InputError, counted, name_some
from earmark.loaders.hpsu.records import (
    GRADED,
    MULTIPLE,
    SINGLE,
    STATEMENTS,
    YES_NO,
    shown_options,
    shown_question,
    statements,
)
from earmark.loaders.prompts import lettered
from earmark.loaders.tables import where
from earmark.scoring.extract.choice import explain_choice, named_option
from earmark.scoring.extract.prose import read_whole
from earmark.scoring.extract.sets import read_choices
from earmark.scoring.extract.unwrap import unwrap
from earmark.scoring.extract.yes_no import read_yes_no
from earmark.results import Row, is_cut_off
from earmark.verdicts import Verdict, start_verdict

if TYPE_CHECKING:
    from earmark.scoring.judge import Case

# Each rule's outcomes, under the official scorer's names.
OUTCOMES = {
    SINGLE: ("right", "wrong"),
    GRADED: ("right", "similar", "middle", "opposite", "blank"),
    MULTIPLE: ("Perfect", "Incomplete", "Incorrect"),
    YES_NO: ("right", "wrong"),
}
_POINTS = {"right": 1.0, "Perfect": 1.0, "Incomplete": 0.5}
_TEMPLATES = {SINGLE: "hpsu_single", GRADED: "hpsu_graded", MULTIPLE: "hpsu_multiple", YES_NO: "hpsu_yes_no"}
# The Easy tasks ask whether something changed or is inconsistent, yet offer statements.
_MEANS_YES = re.compile(r"undergoes a change|inconsistent|发生转变|不一致")


def grade(rows: Sequence[Row], grading: Grading) -> list[Verdict]:
    _refuse_unknown_statements(rows)
    verdicts = [_by_rules(row, _gold(row, grading)) for row in rows]
    if grading.judge:
        pairs = [(verdict, _case(verdict)) for verdict in verdicts if needs_judge(verdict, grading)]
        grading.judge.settle(pairs, _apply_ruling)
    return verdicts


def _refuse_unknown_statements(rows: Sequence[Row]) -> None:
    answered = (row for row in rows if row["metric"] == YES_NO and not row.get("error"))
    if bad := [row for row in answered if row["selected_field"] not in STATEMENTS]:
        raise InputError(
            f"{where(bad[0])}: selected_field is {bad[0]['selected_field']!r}.",
            remedy="Set it to right or distractor, for the "
            f"statement that the model was shown, in {counted(len(bad), 'row')}: "
            f"{name_some((row['uid'] for row in bad), 20)}.",
        )


def _gold(row: Row, grading: Grading) -> str:
    if row["metric"] == YES_NO:
        return shown_options(row)[0 if row["selected_field"] == "right" else 1]
    is_aliased = grading.options.get("alias_inquisitive") and row["answer"] == "inquisitive"
    return "uncertain" if is_aliased and "uncertain" in row["choice"] else str(row["answer"])


def _by_rules(row: Row, gold: str) -> Verdict:
    options = shown_options(row)
    labels = [label for label in re.split("[,，]", gold) if label.strip()] if row["metric"] == MULTIPLE else [gold]
    right = [right_options(options, label) for label in labels]
    verdict = start_verdict(row, row["sub-category"], gold=gold, cluster=row["id"])
    if any(label not in options for label in labels):
        verdict.detail["answer_not_offered"] = True
    if not all(right):
        verdict.detail["unanswerable"] = True
    offered = {indices[0] for indices in right if indices}
    if row["metric"] == MULTIPLE:  # a uniform draw among the non-empty subsets
        verdict.chance = (0.5 * (2 ** len(offered) - 1) + 0.5 * all(right)) / (2 ** len(options) - 1)
    else:
        verdict.chance = len(right[0]) / len(options)
    outcome = None
    if verdict.status == "unread":
        reply = "" if row["prediction"] is None else str(row["prediction"])
        if row["metric"] == MULTIPLE:
            outcome = _read_multiple(verdict, reply, offered, all(right))
        else:
            outcome = _read_single(verdict, reply, right[0])
    _award(verdict, outcome)
    return verdict


def _award(verdict: Verdict, outcome: str | None) -> None:
    verdict.detail["outcome"] = outcome or OUTCOMES[verdict.row["metric"]][-1]
    verdict.points = _POINTS.get(outcome or "", 0.0)
    if verdict.status in ("read", "unread"):
        verdict.status = "unread" if outcome in (None, "blank") else "read"


def _read_multiple(verdict: Verdict, reply: str, right: set[int], is_answerable: bool) -> str | None:
    picked, verdict.reason = read_choices(reply, verdict.row["choice"], cut_off=is_cut_off(verdict.row))
    if not picked:
        return None
    verdict.read = ",".join(verdict.row["choice"][index] for index in sorted(picked))
    return "Incorrect" if not picked <= right else "Perfect" if picked == right and is_answerable else "Incomplete"


def _read_single(verdict: Verdict, reply: str, right: list[int]) -> str | None:
    row = verdict.row
    picked, verdict.reason = _pick_yes_no(row, reply) if row["metric"] == YES_NO else _pick(row, reply)
    if picked is None:
        # The official judge sees the answer and not the options, so it accepts one that was never offered.
        if not right and named_option(reply, [verdict.gold or ""]) is not None:
            verdict.read, verdict.reason = verdict.gold, "named the answer, which was not offered"
            return "right"
        return None
    verdict.read = shown_options(row)[picked]
    if picked in right or row["metric"] != GRADED:
        return "right" if picked in right else "wrong"
    grades = [
        grade for grade, text in (row["attributes"] or {}).items() if picked in right_options(row["choice"], text)
    ]
    return next((grade for grade in grades if grade != "true"), "wrong")


def _pick(row: Row, reply: str) -> tuple[int | None, str]:
    reading = explain_choice(reply, row["choice"], cut_off=is_cut_off(row))
    # After a hint, the prompt asks two questions, and a bare yes could answer either.
    if (
        reading.rule.endswith("no option named")
        and row["sub-category"].endswith("Easy")
        and row["config"] == "standard"
    ):
        means_yes = [bool(_MEANS_YES.search(option)) for option in row["choice"]]
        said = read_yes_no(reply, assessments=False)
        if said is not None and sorted(means_yes) == [False, True]:
            return means_yes.index(said), "yes or no"
    return reading


def _pick_yes_no(row: Row, reply: str) -> tuple[int | None, str]:
    options = shown_options(row)
    if whole := read_whole(unwrap(reply).text, options):
        return whole
    # A reply may restate one of the two statements. Their words must not be taken for yes or no.
    pair = statements(row)
    restated = named_option(reply, list(pair.values()))
    rest = reply
    for statement in sorted(pair.values(), key=len, reverse=True):
        rest = rest.replace(statement.strip().rstrip(".。"), " ")
    by_letter = explain_choice(rest, ["", ""]).option
    said = read_yes_no(rest)
    answers = {answer for answer in (by_letter, None if said is None else int(not said)) if answer is not None}
    if answers:
        return (answers.pop(), "yes or no") if len(answers) == 1 else (None, "letter and text disagree")
    if restated is not None:
        return int(STATEMENTS[restated] != row["selected_field"]), "restated a statement"
    return None, "neither yes nor no" if reply.strip() else "empty"


def _case(verdict: Verdict) -> Case:
    from earmark.scoring.judge import Case

    row = verdict.row
    facts = {
        "question": shown_question(row),
        "options": lettered(shown_options(row)),
        "answer": verdict.gold,
        "attributes": row["attributes"] or {},
        "selected_field": row["selected_field"],
        "language": row["language"],
        "reply": str(row["prediction"]),
    }
    return Case(_TEMPLATES[row["metric"]], facts, {"verdict": OUTCOMES[row["metric"]]})


def _apply_ruling(verdict: Verdict, ruling: dict[str, Any]) -> None:
    if ruling["verdict"] != verdict.detail["outcome"]:
        verdict.read = None
    _award(verdict, ruling["verdict"])
    verdict.reason = f"judge: {ruling['verdict']}"
    verdict.detail["explanation"] = ruling.get("explanation", "")
