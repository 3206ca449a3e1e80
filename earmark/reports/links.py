"""The addresses of a report's views, which `scripts/place.js` reads. Runs and benchmarks are numbered from 1."""

from __future__ import annotations

from collections.abc import Sequence
from urllib.parse import quote, urlencode

from earmark.core.result import Result
from earmark.reports.contents import Section


def _address(view: str, **filters: object) -> str:
    given = urlencode({key: value for key, value in filters.items() if value}, quote_via=quote, errors="replace")
    return f"#{view}?{given}" if given else f"#{view}"


def _tasks(runs: Sequence[Result]) -> set[str]:
    return set(map(runs[0].benchmark.display.task_label, {verdict.task for run in runs for verdict in run.verdicts}))


class Links:
    def __init__(self, results: Sequence[Result], sections: Sequence[Section]) -> None:
        self._runs = {id(run): number for number, run in enumerate(results, 1)}
        self._sections = {id(run): n for n, section in enumerate(sections, 1) for run in section.runs}

    def number(self, run: Result) -> int:
        return self._runs[id(run)]

    def run(self, run: Result) -> str:
        return f"#run-{self.number(run)}"

    def benchmark(self, run: Result) -> str:
        return f"#benchmark-{self._sections[id(run)]}"

    def rows(self, run: Result, is_alone: bool = True, **filters: str) -> str:
        """The rows of one run, or of all the runs of its benchmark."""
        return _address("rows", benchmark=self._sections[id(run)], run=is_alone and self.number(run), **filters)

    def tasks(self, runs: Sequence[Result]) -> dict[str, str]:
        """For each task of some runs of one benchmark, its rows."""
        return {task: self.rows(runs[0], len(runs) == 1, task=task) for task in _tasks(runs)}

    def compare(self, a: Result, b: Result, **filters: str) -> str:
        return _address("compare", a=self.number(a), b=self.number(b), **filters)

    def compared_tasks(self, a: Result, b: Result) -> dict[str, str]:
        return {task: self.compare(a, b, task=task) for task in _tasks([a])}
