"""Grading questions that have one right option."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from earmark.benchmarks.base.data import Data, Question
from earmark.benchmarks.base.grading import Grading
from earmark.errors import EarmarkError, counted, name_some
from earmark.loaders.prompts import LETTERS, lettered
from earmark.scoring.extract.choice import explain_choice
from earmark.results import Row, is_cut_off
from earmark.verdicts import Verdict, start_verdict

Options = Sequence[str | None]


def _loosely(text: str) -> str:
    return re.sub(r"[\s_-]+", "", text).casefold()


def _number(text: str) -> float | None:
    return float(text) if re.fullmatch(r"\s*-?\d+(\.\d+)?\s*", text) else None


def right_options(options: Options, answer: str) -> list[int]:
    """The options that are the answer. Case, hyphens and spacing are forgiven only if none is exact."""
    exact = [index for index, option in enumerate(options) if option == answer]
    if exact:
        return exact
    for tidy in (str.strip, _loosely, _number):
        same = [i for i, option in enumerate(options) if option and tidy(option) == tidy(answer) is not None]
        if len({options[index] for index in same}) == 1:
            return same
    return []


def grade_choice(row: Row, task: str, question: Question) -> Verdict:
    options, answer = question.options, question.answer
    right = right_options(options, answer)
    offered = sum(option is not None for option in options)
    verdict = start_verdict(row, task, gold=answer, chance=len(right) / offered)
    if not right:
        verdict.detail["unanswerable"] = True
    if verdict.status == "unread":
        reading = explain_choice(row["prediction"], options, cut_off=is_cut_off(row))
        verdict.reason = reading.rule
        award(verdict, options, right, reading.option)
    return verdict


def award(verdict: Verdict, options: Options, right: Sequence[int], picked: int | None) -> None:
    verdict.status = "unread" if picked is None else "read"
    verdict.read = None if picked is None else options[picked]
    verdict.points = float(picked in right)
    verdict.detail["letter"] = None if picked is None else LETTERS[picked]


def needs_judge(verdict: Verdict, grading: Grading) -> bool:
    """An empty reply is never worth a call."""
    has_reply = verdict.status in ("read", "unread") and str(verdict.row["prediction"] or "").strip() != ""
    return has_reply and (grading.judge_all or verdict.status == "unread")


def judge_picks(
    verdicts: Sequence[Verdict],
    grading: Grading,
    describe: Callable[[Row], tuple[str, Mapping[str, str]]],
    apply: Callable[[Verdict, str | None], None],
) -> None:
    """Ask the judge which option each reply picks. `describe` gives a row's question and keyed options."""
    if grading.judge is None:
        return
    from earmark.scoring.judge import Case

    pairs = []
    for verdict in verdicts:
        if needs_judge(verdict, grading):
            question, options = describe(verdict.row)
            facts = {"question": question, "options": options, "reply": str(verdict.row["prediction"])}
            pairs.append((verdict, Case("pick", facts, {"choice": (*options, "none")})))
    grading.judge.settle(pairs, lambda v, ruling: apply(v, None if ruling["choice"] == "none" else ruling["choice"]))


def grade_questions(benchmark: Data, rows: Sequence[Row], grading: Grading) -> list[Verdict]:
    def question_of(row: Row) -> Question:
        if (question := benchmark.question(row)) is None:
            raise EarmarkError(f"The benchmark {benchmark.name} must define `question` or `grade`.")
        return question

    def apply(verdict: Verdict, letter: str | None) -> None:
        question = question_of(verdict.row)
        right = right_options(question.options, question.answer)
        award(verdict, question.options, right, LETTERS.index(letter) if letter else None)

    verdicts = [grade_choice(row, benchmark.task_of(row), question_of(row)) for row in rows]
    judge_picks(verdicts, grading, lambda row: (question_of(row).text, lettered(question_of(row).options)), apply)
    return verdicts


def unanswerable(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    """The count of rows whose gold answer is not on offer, with its warning."""
    uids = sorted(verdict.uid for verdict in verdicts if verdict.detail.get("unanswerable"))
    rows = counted(len(uids), "row has", "rows have")
    warning = f"{rows} a gold answer that is not among the options: {name_some(uids, 3)}."
    return {"unanswerable": len(uids), "warnings": [warning] if uids else []}
