"""MHB's published tables, all of them second-hand."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from earmark.core.display import Cell, Leaderboard, Table, figures, published_rows
from earmark.loaders.mhb.tasks import TASKS

_SOURCE = (
    "Second-hand: these figures come from a machine-written digest of the paper, not from the paper itself. The "
    "weighted column is our arithmetic on them. Earmark's results are placed by their official figure, which matches "
    "the label strictly as the digest describes, and not by their score."
)
_LINKS = {
    "the digest in nanless/audio-paper-digest-blog": "https://github.com/nanless/audio-paper-digest-blog",
    "the MHB paper (arXiv 2611.10693v2)": "https://arxiv.org/abs/2611.10693",
}


def leaderboards() -> list[Leaderboard]:
    return [
        _board("MHB zero-shot macro-F1", "results", "score"),
        _board(
            "MHB zero-shot success rate",
            "success_rate",
            "success_rate",
            "The success rate is the share of replies that are a valid label, right or wrong.",
        ),
        _board(
            "MHB macro-F1 of nearest-neighbour baselines",
            "nearest_neighbour",
            "score",
            "These baselines are not zero-shot: each takes the 5 nearest neighbours, by a frozen model's features, "
            "in a training set that is not released.",
        ),
    ]


def _board(title: str, file: str, figure: str, meaning: str = "") -> Leaderboard:
    total = sum(task.instances for task in TASKS.values())
    rows: list[list[Cell]] = [
        [
            row["model"],
            sum(float(row[name]) * task.instances for name, task in TASKS.items()) / total,
            *figures(row, list(TASKS)),
        ]
        for row in published_rows(f"mhb_{file}")
    ]

    def place(result: Mapping[str, Any]) -> list[Cell]:
        official = result["official"]
        return [official[figure], *(official["by_task"].get(name, {}).get(figure) for name in TASKS)]

    note = f"{meaning} {_SOURCE}".strip()
    return Leaderboard(Table(title, ["Model", "Weighted", *TASKS], rows, note, sources=_LINKS), place)
