"""`--max-calls`: a cap on a command's requests, however many of them one answer takes."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TypeVar

from earmark.errors import NotTriedError

Outcome = TypeVar("Outcome")

_SPENT = "not tried, as --max-calls is spent"
_this_thread = threading.local()


class Budget:
    """None is no cap."""

    def __init__(self, most: int | None = None) -> None:
        self.most, self._left, self._lock = most, most, threading.Lock()
        self.spent = 0  # without a cap, only the attempts are counted
        self._has_answered, self._alone = False, threading.Lock()

    def __reduce__(self) -> tuple[type[Budget], tuple[int | None]]:
        return Budget, (self.most,)  # for Ray's workers, which have no cap

    def call(self, attempt: Callable[[], Outcome], calls: int) -> Outcome:
        """Pay for `calls` and make the attempt, whose further requests pay through `count_request`."""
        if self._left is None:
            with self._lock:
                self.spent += calls
            return attempt()
        # Until one is answered, calls go singly. Else they could all be spent on learning the same of a server.
        with self._alone:
            if not self._has_answered:
                outcome = self._paid(attempt, calls)
                self._has_answered = True
                return outcome
        return self._paid(attempt, calls)

    def _paid(self, attempt: Callable[[], Outcome], calls: int) -> Outcome:
        self._spend(calls)
        _this_thread.budget, _this_thread.paid_for = self, calls
        try:
            return attempt()
        finally:
            _this_thread.budget = None

    def _spend(self, calls: int) -> None:
        with self._lock:
            if (left := self._left or 0) < calls:
                raise NotTriedError(_SPENT if self._has_answered else f"{_SPENT} before any reply came; raise it")
            self._left, self.spent = left - calls, self.spent + calls


def count_request() -> None:
    """Call this before each request to a server. It raises `NotTriedError` if this thread's budget is spent."""
    if budget := getattr(_this_thread, "budget", None):
        _this_thread.paid_for -= 1
        if _this_thread.paid_for < 0:
            budget._spend(1)
