"""A judge that is never called."""

from __future__ import annotations

from typing import Any

from earmark.errors import CallError, NotTriedError
from earmark.scoring.judge import ModelJudge


class CachedJudge(ModelJudge):
    """Gives the rulings that are in the cache, and fails any other case."""

    def _ask(self, *case: Any) -> CallError:
        return NotTriedError("its ruling is not in the cache")
