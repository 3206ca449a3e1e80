"""MHB's accuracy by the length and sampling rate of the signal."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence

from earmark.core.display import Cell, Table
from earmark.verdicts import Verdict, scored

_SECONDS = (1, 5, 30)
_HERTZ = (100, 8_000, 48_001)
_LENGTHS = ("under 1 s", "1 to 5 s", "5 to 30 s", "30 s or more")
_RATES = ("under 100 Hz", "100 Hz to 8 kHz", "8 to 48 kHz", "over 48 kHz")
_UNKNOWN = "no rate given"


def _bands(verdict: Verdict) -> tuple[str, str]:
    facts = verdict.row.get("input_ts") or {}
    if not (facts.get("fs") and facts.get("length")):
        return _UNKNOWN, _UNKNOWN
    rate = float(facts["fs"])
    return _LENGTHS[bisect_right(_SECONDS, float(facts["length"]) / rate)], _RATES[bisect_right(_HERTZ, rate)]


def by_signal(verdicts: Sequence[Verdict]) -> Iterator[Table]:
    banded = [(_bands(verdict), verdict) for verdict in scored(verdicts)]
    for place, (title, names) in enumerate((("Signal length", _LENGTHS), ("Sampling rate", _RATES))):
        rows: list[list[Cell]] = []
        for name in (*names, _UNKNOWN):
            if group := [verdict for bands, verdict in banded if bands[place] == name]:
                right = sum(verdict.points for verdict in group)
                guessed = sum(1 / len(verdict.row["gt_result"]["class_list"]) for verdict in group)
                unread = sum(verdict.status == "unread" for verdict in group)
                shares = [100 * count / len(group) for count in (right, guessed, unread)]
                rows.append([name, *shares, len(group), len({verdict.task for verdict in group})])
        note = "These are the original signal's. They go with the task, so a difference may be the tasks' instead."
        yield Table(title, [title, "Accuracy", "Chance", "Unread (%)", "Rows", "Tasks"], rows, note)
