"""Giving up on a judge that answers every call and never gives a ruling."""

from __future__ import annotations

from earmark.core.grader import Ruling
from earmark.errors import CallError, NotTriedError
from earmark.scoring.judge.rulings import NoRulingError

_MOST_IN_VAIN = 20


class CircuitBreaker:
    """One ruling, even a cached one, shows that the judge can rule. So a few bad rows never hold up a resume."""

    def __init__(self) -> None:
        self._has_ruled = False
        self._in_vain: list[NoRulingError] = []

    def note(self, outcome: Ruling | CallError) -> None:
        if isinstance(outcome, NoRulingError):
            self._in_vain.append(outcome)
        elif not isinstance(outcome, CallError):
            self._has_ruled = True

    def reason(self) -> NotTriedError | None:
        """Why the next call should not be made."""
        if self._has_ruled or len(self._in_vain) < _MOST_IN_VAIN:
            return None
        return NotTriedError(f"not tried, as the first {_MOST_IN_VAIN} answers held no ruling: {self._in_vain[0]}")
