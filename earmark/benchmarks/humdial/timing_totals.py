"""The timing score: Earmark's own figures for the duplex track, which need neither words nor a judge."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from earmark.benchmarks.humdial.plain import ACTION_NAMES, SCENARIO_NAMES
from earmark.benchmarks.humdial.timing_rules import Action, succeeds
from earmark.loaders.humdial.scenarios import EVERY_SCENARIO, INTERRUPTIONS
from earmark.results import Figures
from earmark.stats.resampling import Array, as_figure, clipped, cluster_codes, interval, ratio
from earmark.verdicts import Summary, Verdict, accuracy, group_by, mean, wilson
from earmark.core.display import Cell, Table, interval_label

NAME = "timing score (Earmark's own, not the Final)"
_IGNORED = ("went_on", "silent", "mute")
# What a system that decides nothing does in a scenario.
_POLICIES: dict[str, Callable[[str], Action]] = {
    "always_yield": lambda name: "answered" if EVERY_SCENARIO[name].wanted else "early",
    "never_yield": lambda name: "went_on" if EVERY_SCENARIO[name].wanted else "waited",
}
_MEASURES = {
    "interruption_success_rate": "Interruption success rate (%)",
    "rejection_rate": "Rejection rate (%)",
    "false_rejection_rate": "False rejection rate (%)",
    "latency": "Latency (s)",
}


def is_timed(verdict: Verdict) -> bool:
    return verdict.status != "failed" and verdict.detail.get("action") is not None


def marked(verdicts: Sequence[Verdict], policy: Callable[[str], Action] | None = None) -> list[Verdict]:
    """The rows with points for their actions, or for a policy's, and with their side as the task."""
    return [
        Verdict(
            verdict.row,
            "interruption" if verdict.task in INTERRUPTIONS else "rejection",
            points=succeeds(verdict.task, policy(verdict.task) if policy else verdict.detail["action"]),
            read=verdict.detail["action"],
        )
        for verdict in verdicts
    ]


def _score(rows: Sequence[Verdict]) -> Summary:
    """The mean of the two sides. One side alone would reward a system that decides nothing."""
    has_both = len({verdict.task for verdict in rows}) == 2
    return accuracy(rows if has_both else [], over_tasks=True)


def _rate(name: str, outcomes: Sequence[float]) -> dict[str, Any]:
    rate = mean(outcomes)
    return {name: rate, f"{name}_ci95": None if rate is None else [end / 100 for end in wilson(rate, len(outcomes))]}


def _latency(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    if not verdicts:
        return {"latency": None, "latency_ci95": None}
    waits = [verdict.detail["latencies"] for verdict in verdicts]
    sums, counts = np.array([math.fsum(own) for own in waits]), np.array([float(len(own)) for own in waits])

    def statistic(weights: Array) -> Array:
        return ratio(weights @ sums, weights @ counts)

    bounds = clipped(interval(statistic, cluster_codes(verdicts), span=1.0), 0, math.inf)
    return {"latency": as_figure(statistic(np.ones((1, len(sums))))), "latency_ci95": bounds}


def aggregate(verdicts: Sequence[Verdict]) -> Figures:
    """Rates are from 0 to 1, as in the `actions` config; `score` and `chance` are from 0 to 100."""
    timed = [verdict for verdict in verdicts if is_timed(verdict)]
    rows = marked(timed)
    sides = {side: [v.points for v in rows if v.task == side] for side in ("interruption", "rejection")}
    answered = [verdict for verdict in verdicts if verdict.status != "failed" and verdict.detail.get("latencies")]
    levels = {name: _score(marked(timed, policy))["score"] for name, policy in _POLICIES.items()}
    scenarios = group_by(timed, lambda verdict: verdict.task)
    return {
        **_score(rows),
        "chance": max((level for level in levels.values() if level is not None), default=None),
        "n": len(timed),
        **levels,
        **_rate("interruption_success_rate", sides["interruption"]),
        **_rate("rejection_rate", sides["rejection"]),
        **_rate("false_rejection_rate", [v.detail["action"] in _IGNORED for v in timed if v.task in INTERRUPTIONS]),
        **_latency(answered),
        "counts": {
            **{side: len(points) for side, points in sides.items()},
            "latency": sum(len(verdict.detail["latencies"]) for verdict in answered),
        },
        "by_language": {
            name: _plain(_score(group)) for name, group in group_by(rows, lambda v: v.row["language"]).items()
        },
        "by_scenario": {
            name: {
                **_plain(accuracy(marked(scenarios[name]))),
                "actions": dict(sorted(Counter(verdict.detail["action"] for verdict in scenarios[name]).items())),
            }
            for name in EVERY_SCENARIO
            if name in scenarios
        },
    }


def _plain(summary: Summary) -> Summary:
    return {**summary, "chance": None}


def tables(timing: Figures) -> list[Table]:
    if not timing["n"]:
        return []
    counts = [timing["counts"][key] for key in ("interruption", "rejection", "interruption", "latency")]
    figures: list[list[Cell]] = [["Timing score", timing["score"], interval_label(timing["ci95"]), timing["n"]]]
    for (key, title), count in zip(_MEASURES.items(), counts, strict=True):
        factor = 1 if key == "latency" else 100
        bounds = [factor * end for end in timing[f"{key}_ci95"] or ()]
        figures.append([title, None if timing[key] is None else factor * timing[key], interval_label(bounds), count])
    note = (
        "These figures are Earmark's own, and cannot be compared with published Finals. "
        "The count is of rows, except for the latency, where it is of answers."
    )
    if timing["chance"] is not None:
        note += " Always yielding scores {always_yield:.0f}, and never yielding {never_yield:.0f}.".format_map(timing)
    scenarios: list[list[Cell]] = [
        [
            SCENARIO_NAMES[name],
            own["score"],
            interval_label(own["ci95"]),
            own["n"],
            ", ".join(f"{ACTION_NAMES[action]} ({count:,})" for action, count in own["actions"].items()),
        ]
        for name, own in timing["by_scenario"].items()
    ]
    return [
        Table("By timing alone", ["By timing alone", "Value", "95% interval", "Count"], figures, note),
        Table(
            "Scenario, by timing",
            ["Scenario, by timing", "Success", "95% interval", "Rows", "What the system does"],
            scenarios,
        ),
    ]
