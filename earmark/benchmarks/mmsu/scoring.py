"""MMSU: accuracy over every row, beside the authors' own rule."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from earmark.benchmarks.base.picks import unanswerable
from earmark.errors import Message
from earmark.loaders.mmsu import CHOICES
from earmark.results import Figures, Row
from earmark.verdicts import Verdict, accuracy, breakdown, group_by

_SUSPICIOUSLY_DROPPED = 0.1


def with_official_outcomes(verdicts: list[Verdict]) -> list[Verdict]:
    for verdict in verdicts:
        if not (verdict.row.get("error") or verdict.row.get("missing")):
            official = verdict.detail["official"] = official_outcome(verdict.row)
            careful = "right" if verdict.points else "wrong"
            verdict.detail["differs"] = verdict.status != "failed" and official != careful
    return verdicts


def official_outcome(row: Row) -> str:
    """`right`, `wrong` or `dropped` by the authors' rule."""
    if not isinstance(row["prediction"], str):
        return "dropped"
    reply = row["prediction"].strip().replace("\n", "")
    if reply in ("", "None"):
        return "wrong"
    letter = next((char for char in (reply[0], reply[-2:-1]) if char in CHOICES), None)
    if letter is None:
        return "dropped"
    return "right" if row[CHOICES[letter]] == row["answer_gt"] else "wrong"


def cell(verdict: Verdict) -> str | None:
    """The leaderboard crosses the category with Semantics, Phonology or Paralinguistics."""
    row = verdict.row
    field = row["sub-sub-category"] if row["sub-category"] == "Linguistics" else row["sub-category"]
    return f"{row['category']}/{field}" if row["category"] and field else None


def _official_accuracy(counted: Sequence[Verdict]) -> dict[str, Any]:
    right = sum(verdict.detail["official"] == "right" for verdict in counted)
    return {"accuracy": right / len(counted) if counted else None, "n": len(counted)}


def official(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    counted = [verdict for verdict in verdicts if verdict.detail.get("official") in ("right", "wrong")]
    categories = group_by(counted, lambda verdict: verdict.row["category"])
    return {
        **_official_accuracy(counted),
        "dropped": sum(verdict.detail.get("official") == "dropped" for verdict in verdicts),
        "by_cell": {name: _official_accuracy(group) for name, group in group_by(counted, cell).items()},
        "by_category": {name: _official_accuracy(group) for name, group in categories.items()},
        "by_sub_category": {
            name: {
                inner: _official_accuracy(rows)
                for inner, rows in group_by(group, lambda verdict: verdict.row["sub-category"]).items()
            }
            for name, group in categories.items()
        },
    }


def _dropping_warnings(by_authors: Mapping[str, Any]) -> Iterator[Message]:
    kept, dropped = by_authors["n"], by_authors["dropped"]
    if kept and dropped > _SUSPICIOUSLY_DROPPED * (kept + dropped):
        yield Message(
            f"The authors' rule drops {dropped:,} of {kept + dropped:,} replies, as it finds no letter in them. "
            f"`official` is the accuracy on the other {kept:,} alone, so it may overstate this model, and so may "
            "its place among published results.",
            "Report that count with the figure, or have the model reply with the letter alone.",
        )


def aggregate(verdicts: Sequence[Verdict]) -> Figures:
    by_authors, odd = official(verdicts), unanswerable(verdicts)
    return {
        **accuracy(verdicts),
        "official": by_authors,
        "differs_from_official": sum(bool(verdict.detail.get("differs")) for verdict in verdicts),
        **odd,
        "warnings": [*odd["warnings"], *_dropping_warnings(by_authors)],
        "by_cell": breakdown(verdicts, cell),
        "by_category": breakdown(verdicts, lambda verdict: verdict.row["category"]),
        "by_sub_category": breakdown(verdicts, lambda verdict: verdict.row["sub-category"]),
        "by_sub_sub_category": breakdown(verdicts, lambda verdict: verdict.row["sub-sub-category"]),
        "by_discipline": breakdown(verdicts, lambda verdict: verdict.row["linguistics_sub_discipline"]),
        "by_task": breakdown(verdicts, lambda verdict: verdict.task),
    }
