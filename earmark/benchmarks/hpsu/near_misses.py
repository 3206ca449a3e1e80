"""How near the truth HPSU's wrong picks lie, in the tasks whose options are graded."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from earmark.core.display import Cell, Table
from earmark.loaders.hpsu.records import GRADED, GRADES
from earmark.verdicts import Verdict, group_by


def near_misses(verdicts: Sequence[Verdict]) -> Iterator[Table]:
    wrong = [v for v in verdicts if v.row["metric"] == GRADED and v.status == "read" and v.detail["outcome"] in GRADES]
    rows: list[list[Cell]] = []
    for task, group in {"All": wrong, **group_by(wrong, lambda verdict: verdict.task)}.items() if wrong else ():
        counts = Counter(verdict.detail["outcome"] for verdict in group)
        rows.append([task, len(group), *(100 * counts[grade] / len(group) for grade in GRADES[1:])])
    if rows:
        note = "A similar option is a near miss. A model that guesses picks each kind a third of the time."
        yield Table(
            "Wrong picks", ["Task", "Wrong picks", *(f"{grade.capitalize()} (%)" for grade in GRADES[1:])], rows, note
        )
