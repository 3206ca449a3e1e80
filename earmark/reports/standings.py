"""Runs placed among a benchmark's published results."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from earmark.benchmarks.base import Benchmark, Evaluation
from earmark.benchmarks.base.paper import is_yardstick
from earmark.core.display import Cell, Leaderboard, Table, standing

# A row, and whether it is a run's.
Entry = tuple[list[Cell], bool]


def _figure(row: Sequence[Cell]) -> float:
    """Figures that print alike are level."""
    return round(float(row[1] or 0), 2)


def _by_figure(entries: Sequence[Entry]) -> list[Cell]:
    """Level figures share a rank. People and guessing keep their place in the order, and get none."""
    scores = [
        _figure(row) if row[1] is not None and (is_ours or not is_yardstick(str(row[0]))) else None
        for row, is_ours in entries
    ]
    return [
        None if score is None else 1 + sum(other is not None and other > score for other in scores) for score in scores
    ]


def _would_rank(board: Leaderboard, row: Sequence[Cell]) -> str:
    ranked = [other for other in board.table.rows if other[0] in (board.ranks or {})]
    return f"{row[0]} would have ranked {1 + sum(_figure(other) > _figure(row) for other in ranked)}."


def _with_ranks(board: Leaderboard, entries: Sequence[Entry]) -> Table:
    ours = frozenset(index for index, (_, is_ours) in enumerate(entries) if is_ours)
    table = replace(board.table, rows=[row for row, _ in entries], highlighted=ours)
    if board.ranks is None:
        ranks = _by_figure(entries)
        notes = [
            f"The ranks are Earmark's, by the column {table.columns[1]}{', and count the runs here' * bool(ours)}."
        ]
    elif board.ranks:
        ranks = [None if is_ours else board.ranks.get(str(row[0])) for row, is_ours in entries]
        notes = ["The ranks are the published ones."]
        notes += ["A row without one is placed by its figure, and changes no rank."] * (None in ranks)
        notes += [_would_rank(board, row) for row, is_ours in entries if is_ours]
    else:
        return table
    rows = [[rank, *row] for rank, row in zip(ranks, table.rows, strict=True)]
    return replace(table, columns=["Rank", *table.columns], rows=rows, note=" ".join([*notes, table.note]).strip())


def placed(benchmark: Benchmark, evaluations: Sequence[Evaluation], *, label: str = "this report") -> Iterator[Table]:
    """Each published table with the full runs in it, marked with `label`. Other runs get an unranked table apart."""
    for board in benchmark.leaderboards():
        entries = [(row, False) for row in board.table.rows]
        apart: list[list[Cell]] = []
        for evaluation in evaluations:
            figures, name = board.figures(evaluation.result), evaluation.name
            if reason := standing(evaluation.result) or ("no score" if figures[0] is None else ""):
                apart.append([f"{name} ({reason})", *figures])
            else:
                entries.append(([f"{name} ({label})", *figures], True))
        yield _with_ranks(board, sorted(entries, key=lambda entry: -float(entry[0][1] or 0)))
        if apart:
            note = "These runs cannot be compared with the table above, for the reason given beside each name."
            yield Table(f"{board.table.title}: not ranked", board.table.columns, apart, note)
