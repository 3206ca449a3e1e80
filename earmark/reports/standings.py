"""Runs placed among a benchmark's published results."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from earmark.benchmarks.base import Benchmark, Evaluation
from earmark.benchmarks.base.paper import is_yardstick
from earmark.views import Cell, Table, standing


def _ranked(entries: Sequence[tuple[list[Cell], bool]]) -> list[list[Cell]]:
    """Figures that print alike share a rank. People and guessing keep their place in the order, and get none."""
    scores = [
        round(float(row[1]), 2) if row[1] is not None and (is_ours or not is_yardstick(str(row[0]))) else None
        for row, is_ours in entries
    ]
    return [
        [None if score is None else 1 + sum(other is not None and other > score for other in scores), *row]
        for score, (row, _) in zip(scores, entries, strict=True)
    ]


def placed(benchmark: Benchmark, evaluations: Sequence[Evaluation], *, label: str = "this report") -> Iterator[Table]:
    """Each published table with the full runs ranked in it. Other runs get a table apart, with no rank."""
    for board in benchmark.leaderboards():
        entries = [(row, False) for row in board.table.rows]
        apart: list[list[Cell]] = []
        for evaluation in evaluations:
            figures, name = board.figures(evaluation.result), evaluation.name
            if reason := standing(evaluation.result) or ("no score" if figures[0] is None else ""):
                apart.append([f"{name} ({reason})", *figures])
            else:
                entries.append(([f"{name} ({label})", *figures], True))
        entries.sort(key=lambda entry: -float(entry[0][1] or 0))
        rows = _ranked(entries)
        ours = frozenset(index for index, (_, is_ours) in enumerate(entries) if is_ours)
        yield replace(board.table, columns=["Rank", *board.table.columns], rows=rows, highlighted=ours)
        if apart:
            note = "These runs are partial or altered, so they cannot be compared with the table above."
            yield Table(f"{board.table.title}: not ranked", board.table.columns, apart, note)
