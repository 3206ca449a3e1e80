"""What MMAU and MMAR share: a list of options, and an official rule that compares sets of words."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from earmark.benchmarks.base import Benchmark, Grading, Question
from earmark.benchmarks.base.picks import unanswerable
from earmark.benchmarks.base.plain import differences
from earmark.errors import InputError, Message, counted
from earmark.loaders.mmau_format import asked_replies, offered
from earmark.loaders.prompts import lettered
from earmark.loaders.tables import where
from earmark.results import Figures, Row
from earmark.verdicts import Verdict, accuracy, breakdown, group_by, percent
from earmark.core.display import Cell, Leaderboard, Table, figures, published_rows

_SUSPICIOUS_LOSS = 0.1


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def has_answers_words(reply: str, answer: str, options: Sequence[str]) -> bool:
    """The authors' rule: the reply has every word of the answer, and none that only another option has."""
    said, wanted = _words(reply), _words(answer)
    return bool(said and answer) and wanted <= said and not (said - wanted) & _words(" ".join(options))


def _official_accuracy(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    right = sum(verdict.detail["official"] == "right" for verdict in verdicts)
    return {"accuracy": percent(right / len(verdicts)) if verdicts else None, "n": len(verdicts)}


class WordRuleBenchmark(Benchmark):
    """Each title in `breakdowns`, in lower case, is the column that it groups by."""

    gold_columns = ("answer",)
    shown_columns = ("choices",)

    def question(self, row: Row) -> Question:
        return Question(row["question"], offered(row["choices"]), row["answer"])

    def valid_replies(self, row: Row) -> Sequence[str]:
        return asked_replies(lettered(offered(row["choices"])))

    def grade(self, rows: Sequence[Row], grading: Grading) -> list[Verdict]:
        verdicts = super().grade(rows, grading)
        for row, verdict in zip(rows, verdicts, strict=True):
            if not (row.get("error") or row.get("missing")):  # the authors' script never sees those
                reply = "" if row["prediction"] is None else str(row["prediction"])
                is_right = has_answers_words(reply, row["answer"], row["choices"])
                verdict.detail["official"] = "right" if is_right else "wrong"
                verdict.detail["differs"] = verdict.status != "failed" and is_right != bool(verdict.points)
        return verdicts

    def aggregate(self, verdicts: Sequence[Verdict], grading: Grading) -> Figures:
        if verdicts and not any(verdict.gold for verdict in verdicts):
            raise InputError(
                f"{where(verdicts[0].row)}: no row has an `answer`.", remedy=f"Use {self.label}'s file with answers."
            )
        seen = [verdict for verdict in verdicts if "official" in verdict.detail]
        result: Figures = {
            **accuracy(verdicts),
            "official": _official_accuracy(seen),
            "differs_from_official": sum(verdict.detail["differs"] for verdict in seen),
            **unanswerable(verdicts),
        }
        for key, title in self.breakdowns.items():

            def label(verdict: Verdict, column: str = title.lower()) -> Any:
                return verdict.row[column]

            result[key] = breakdown(verdicts, label)
            result["official"][key] = {name: _official_accuracy(group) for name, group in group_by(seen, label).items()}
        lost = sum(verdict.detail["differs"] and verdict.detail["official"] == "wrong" for verdict in seen)
        if lost > _SUSPICIOUS_LOSS * len(seen):
            result["warnings"].append(
                Message(
                    f"The authors' rule rejects {counted(lost, 'right reply', 'right replies')}: it wants the option's "
                    "words and no other option's, so a bare letter fails. `official` understates this model, and so "
                    "does its place among published results.",
                    "Ask for the option's text alone, as Earmark's prompt does.",
                )
            )
        return result

    def official_label(self, result: Figures) -> str | None:
        official = result["official"]
        if official["accuracy"] is None:
            return None
        return (
            f"{official['accuracy']:.2f} by the authors' word matching, over {counted(official['n'], 'row')}"
            + differences(result)
        )

    def published(self, title: str, source: str, links: Mapping[str, str] | None = None) -> list[Leaderboard]:
        """The benchmark's results.csv, whose columns after `overall` are its tasks."""
        rows, tasks = published_rows(f"{self.name}_results"), list(self.expected_counts() or ())
        table = Table(
            title,
            ["Model", "All", *(task.removeprefix("mix-").replace("-", " + ").capitalize() for task in tasks)],
            [[row["model"], *figures(row, ["overall", *tasks])] for row in rows],
            f"{source} Earmark's results are placed by their official figure, which is the authors' word matching, "
            "and not by their score.".lstrip(),
            sources=links or {},
        )

        def place(result: Mapping[str, Any]) -> list[Cell]:
            official = result["official"]
            return [official["accuracy"], *(official["by_task"].get(task, {}).get("accuracy") for task in tasks)]

        return [Leaderboard(table, place)]
