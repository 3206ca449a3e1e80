"""What `grade` is given besides the rows, and what is known of that before a run."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from earmark.settings import Calls

if TYPE_CHECKING:
    from earmark.judge import Judge
    from earmark.models import Model


@dataclass(frozen=True)
class Grading:
    """How to grade: the judge if any, whether it sees every row, and the benchmark's own options."""

    judge: Judge | None = None
    judge_all: bool = False
    options: Mapping[str, Any] = field(default_factory=dict)
    progress: bool = False
    calls: Calls = field(default_factory=Calls)  # for any other service that grading calls


@dataclass(frozen=True)
class Plan:
    """How a run will be graded, as far as is known before its first call."""

    back_end: type[Model]
    has_judge: bool
    options: Mapping[str, Any]
