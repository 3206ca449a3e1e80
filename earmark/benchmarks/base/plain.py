"""Verdicts in plain words."""

from __future__ import annotations

from earmark.verdicts import Verdict
from earmark.views import Outcome


def outcome(verdict: Verdict) -> Outcome:
    if verdict.status != "read":
        return verdict.status
    if verdict.gold is None:
        return "rated"
    return "right" if verdict.points == 1 else "partly right" if verdict.points else "wrong"
