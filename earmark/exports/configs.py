"""Which of a benchmark's configs hold rows of their own, as their declarations tell."""

from __future__ import annotations

from earmark.benchmarks.registry import Named, configs
from earmark.core.benchmark import Benchmark


def is_part_of(part: Benchmark, whole: Benchmark) -> bool:
    """Whether a config is just some of another's tasks."""
    tasks = part.data.size.by_task.items()
    return bool(tasks) and tasks < whole.data.size.by_task.items()


def whole_configs(named: Named) -> list[Benchmark]:
    """The configs that can be scored, without those that are part of another."""
    scored = [each for each in configs(named) if each.metrics]
    return [each for each in scored if not any(is_part_of(each, other) for other in scored)]


def configs_in_one_copy(named: Named) -> list[Benchmark]:
    """Those of the whole configs that come from the same place as the first."""
    found = whole_configs(named)
    return [each for each in found if each.card.hub_id == found[0].card.hub_id]
