"""A verdict per row, and the plain summaries that every benchmark builds from them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from earmark.results import Row

Status = Literal["read", "unread", "missing", "failed", "unscored"]
Summary = dict[str, Any]

Z95 = 1.959963984540054
# Stored verdicts hold these reasons, so their words stay as they are.
NOT_REACHED = "the run did not reach it"
COUNTS_AS_WRONG = "failed, and counts as wrong: "


@dataclass(slots=True)
class Verdict:
    """What one row earned and why.

    `unread` (the reply picks nothing) and `missing` (there is no reply) earn nothing. `failed` (a model
    or judge call failed) and `unscored` (nothing was set up that could grade it) stay out of every score.
    """

    row: Row  # the row that was graded, with the model's reply under `prediction`
    task: str  # the task that the row counts towards
    status: Status = "read"  # `read` if the reply was understood as an answer, or else one of the four above
    points: float = 0.0  # what the row earned, from 0 to 1
    chance: float = 0.0  # the points that a guess would earn on average
    read: str | None = None  # the answer that was found in the reply
    gold: str | None = None  # the true answer
    reason: str = ""  # what decided it, such as the answer reader's rule or a failed call's error
    cluster: str | None = None  # names the clip or dialogue; rows that share one are resampled together for intervals
    detail: dict[str, Any] = field(default_factory=dict)  # anything more that the benchmark keeps, as JSON's values

    @property
    def uid(self) -> str:
        """The row's id."""
        return str(self.row["uid"])

    def fail(self, reason: str) -> None:
        """Mark the row `failed`, which leaves it out of the score."""
        self.status, self.points, self.read, self.reason = "failed", 0.0, None, reason

    def record(self) -> dict[str, Any]:
        """The verdict as `--rows` writes it."""
        return {
            "uid": self.uid,
            "task": self.task,
            "status": self.status,
            "points": self.points if scored([self]) else None,
            "read": self.read,
            "gold": self.gold,
            "reason": self.reason,
            **self.detail,
            "prediction": self.row.get("prediction"),
        }


def start_verdict(row: Row, task: str, **fields: Any) -> Verdict:
    """A row's verdict before its reply is read: `failed`, `missing`, or else `unread`."""
    verdict = Verdict(row, task, "unread", **fields)
    if row.get("error"):
        verdict.fail(str(row["error"]))
    elif row.get("missing"):
        verdict.status, verdict.reason = "missing", "no prediction for this row"
    return verdict


def cause_of_failure(verdict: Verdict) -> str | None:
    """Why a row failed, even if it was then set to count as wrong. None for any other row."""
    has_failed = verdict.status == "failed" or verdict.detail.get("failed_as_wrong")
    return verdict.reason.removeprefix(COUNTS_AS_WRONG) if has_failed else None


def was_not_reached(verdict: Verdict) -> bool:
    """Whether a row failed only in that the run, or the judge, stopped before it."""
    return (cause_of_failure(verdict) or "").removeprefix("judge: ").startswith((NOT_REACHED, "not tried, as "))


def scored(verdicts: Iterable[Verdict]) -> list[Verdict]:
    return [verdict for verdict in verdicts if verdict.status not in ("failed", "unscored")]


def group_by(verdicts: Iterable[Verdict], key: Callable[[Verdict], Any]) -> dict[str, list[Verdict]]:
    """Groups in name order. A verdict whose key is None belongs to none."""
    groups: dict[str, list[Verdict]] = {}
    for verdict in verdicts:
        if (name := key(verdict)) is not None:
            groups.setdefault(str(name), []).append(verdict)
    return dict(sorted(groups.items()))


def mean(values: Iterable[float | None]) -> float | None:
    """The mean of the values that exist, whatever their order."""
    present = [value for value in values if value is not None]
    return math.fsum(present) / len(present) if present else None


def percent(share: float | None) -> float | None:
    """Rounded far below any real difference, so that 0.58 prints as 58.0."""
    return None if share is None else round(100 * share, 12)


def wilson(share: float, n: float) -> list[float]:
    """Wilson's 95% interval for a share, in percent."""
    spread = Z95**2 / n
    half = math.sqrt(spread * share * (1 - share) + spread**2 / 4)
    low, high = ((share + spread / 2 + side * half) / (1 + spread) for side in (-1, 1))
    return [100 * min(max(low, 0.0), share), 100 * max(min(high, 1.0), share)]


def accuracy(verdicts: Sequence[Verdict], *, over_tasks: bool = False) -> Summary:
    """The mean of the rows' points, or of the tasks' means, with its interval and chance level."""
    counted = scored(verdicts)
    if not counted:
        return {"score": None, "ci95": None, "chance": None, "n": 0}
    groups = list(group_by(counted, lambda v: v.task).values()) if over_tasks else [counted]
    shares = [math.fsum([v.points for v in group]) / len(group) for group in groups]
    share = math.fsum(shares) / len(groups)
    return {
        "score": percent(share),
        "ci95": wilson(share, _effective_rows(groups, shares)),
        "chance": percent(mean(math.fsum([v.chance for v in group]) / len(group) for group in groups)),
        "n": len(counted),
    }


def _effective_rows(groups: list[list[Verdict]], shares: list[float]) -> float:
    """How many equally weighted, independent rows would be as informative (Kish)."""
    rows = len(groups) ** 2 / math.fsum(1 / len(group) for group in groups)
    if not any(verdict.cluster for group in groups for verdict in group):
        return rows
    clusters: dict[str, list[float]] = {}
    for group, share in zip(groups, shares, strict=True):
        for verdict in group:
            clusters.setdefault(verdict.cluster or verdict.uid, []).append((verdict.points - share) / len(group))
    apart = math.fsum(residual**2 for cluster in clusters.values() for residual in cluster)
    together = math.fsum(math.fsum(cluster) ** 2 for cluster in clusters.values())
    return rows * apart / together if together > apart else rows


def breakdown(verdicts: Iterable[Verdict], key: Callable[[Verdict], Any]) -> dict[str, Summary]:
    return {name: accuracy(group) for name, group in group_by(verdicts, key).items()}
