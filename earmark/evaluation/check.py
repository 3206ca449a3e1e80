"""`earmark check`: how much of a benchmark a copy of its data holds, and whether it can be read."""

from __future__ import annotations

import os
from collections import Counter
from typing import Any

from earmark.benchmarks.base import Scoring
from earmark.benchmarks.registry import load_benchmark
from earmark.errors import InputError, warn
from earmark.loaders.clips import clips_in
from earmark.loaders.source import Source
from earmark.loaders import Row
from earmark.support.calls import for_each, progress_bar
from earmark.verdicts import Verdict


def check(benchmark: str, config: str | None = None, progress: bool = False, **settings: Any) -> dict[str, Any]:
    """Count the rows that a copy of the data has and can read, as `earmark check --json` does.

    The result says whether the copy is `complete`, and has the counts of its `tasks` and a list of `problems`.

    With "judge" in place of a benchmark, test the judge that `judge_model` names on clear cases.
    """
    if benchmark == "judge":
        from earmark.evaluation.judge_check import check_judge

        return check_judge(progress, config=config, **settings)
    declared = load_benchmark(benchmark, config)
    source = declared.take_source(settings)
    declared.refuse_unknown(settings)
    return _counts(declared, source, progress)


def _counts(benchmark: Scoring, source: Source, progress: bool) -> dict[str, Any]:
    rows = list(benchmark.listed_rows(source))
    found: dict[int, tuple[str, str, str | None]] = {}
    with progress_bar("Checking", len(rows), progress) as advance:

        def work(index: int) -> None:
            found[index] = (benchmark.task_of(rows[index]), *_inspect(rows[index]))
            advance()

        for_each(range(len(rows)), work, min(os.cpu_count() or 1, 8))
    outcomes = [found[index] for index in range(len(rows))]
    listed = Counter(task for task, _, _ in outcomes)
    states = Counter((task, state) for task, state, _ in outcomes)
    whole = benchmark.expected_in_set(rows)
    expected = dict(listed if source.sample else whole or listed)
    tasks: dict[str, dict[str, Any]] = {
        task: {
            "expected": expected.get(task, 0),
            "listed": listed[task],
            "present": listed[task] - states[task, "absent"],
            "readable": states[task, "readable"],
            "licence": benchmark.licence_of(task),
        }
        for task in {**expected, **dict(sorted(listed.items()))}
    }
    # Without counts by task, all that is listed passes for expected, so a short list must be told.
    if not (source.sample or whole) and (
        short := benchmark.shortfall([Verdict(r, benchmark.task_of(r)) for r in rows])
    ):
        warn(f"These rows are only part of the benchmark: {short}.")
    totals = {key: sum(task[key] for task in tasks.values()) for key in ("expected", "listed", "present", "readable")}
    return {
        "benchmark": benchmark.name,
        "config": benchmark.config,
        "sample": source.sample,
        "complete": all(task["readable"] == task["listed"] >= task["expected"] for task in tasks.values()),
        **totals,
        "tasks": tasks,
        "problems": list(dict.fromkeys(problem for _, _, problem in outcomes if problem)),
    }


def _inspect(row: Row) -> tuple[str, str | None]:
    """`absent`, `unreadable` or `readable`, and why. Every clip is decoded to its end."""
    from earmark.loaders.audio import fit_to_send

    clips = clips_in(row)
    if row.get("absent") or not clips:
        return "absent", row.get("absent") or f"{row['uid']} has no audio."
    for clip in clips:
        if not clip.exists():
            return "absent", row.get("unbuilt") or f"{clip.name} is missing."
        try:
            fit_to_send(clip.read(), clip.name)
        except InputError as error:
            return "unreadable", str(error)
    return "readable", None
