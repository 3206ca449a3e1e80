"""The emotion track's metrics, under the official weights."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from earmark.benchmarks.humdial.formulas import emotion_final
from earmark.benchmarks.humdial.names import DIMENSION_NAMES
from earmark.benchmarks.humdial.ratings import ALL_DIMENSIONS, DIMENSIONS
from earmark.core.benchmark import Figures
from earmark.core.metric import Counts, Metric, Totals
from earmark.core.verdict import Verdict, group_by, scored
from earmark.errors import Message, name_some
from earmark.scoring.metrics import mean_of_present, ratio
from earmark.scoring.statistics import summary, value


def _means(totals: Totals, language: str, dimensions: Sequence[str]) -> list[Any]:
    """NaN stands for a dimension that nobody rated."""
    return [ratio(totals[language, name, "sum"], totals[language, name, "count"]) for name in dimensions]


def _final(totals: Totals, language: str) -> Any:
    first, second, third = (_means(totals, language, names) for names in DIMENSIONS.values())
    return emotion_final(sum(first) / len(first), sum(second) / len(second), *third)


def _one_task(totals: Totals, language: str) -> Any:
    rated = {name for _, name, _ in totals}
    tasks = [names for names in DIMENSIONS.values() if rated.intersection(names)]
    return mean_of_present(_means(totals, language, tasks[0])) if len(tasks) == 1 else math.nan


def _rating(
    name: str, title: str, of_language: Callable[[Totals, str], Any], dimensions: Sequence[str], is_official: bool
) -> Metric:
    def counts(verdict: Verdict) -> Counts:
        if not verdict.is_scored or (is_official and verdict.status == "missing"):
            return {}
        given, language = verdict.detail["ratings"], verdict.labels["language"]
        rated = [each for each in dimensions if each in given]
        return {(language, each, what): n for each in rated for what, n in (("sum", given[each]), ("count", 1))}

    def from_totals(totals: Totals) -> Any:
        languages = sorted({language for language, _, _ in totals})
        return sum(of_language(totals, language) for language in languages) / len(languages)

    return Metric(name, counts, from_totals, title=title, bounds=(1, 5), span=4)


# The mean rating on some of one task's dimensions.
mean_rating = partial(_rating, "task_rating", "mean rating of one task (not the final score)", _one_task)
FINAL = _rating("final", "final score, from 1 to 5", _final, ALL_DIMENSIONS, is_official=False)
OFFICIAL = _rating("official", "final score by the authors' rules", _final, ALL_DIMENSIONS, is_official=True)
TASK_RATING = mean_rating(ALL_DIMENSIONS, is_official=False)  # a file of one task, as EIBench's is, has no final score


def _rated_by(verdicts: Sequence[Verdict], dimensions: Sequence[str] = ALL_DIMENSIONS) -> Figures:
    raters = {rater for verdict in verdicts for name, rater in verdict.detail["raters"].items() if name in dimensions}
    return {"rated_by": " and ".join(sorted(raters)) or None}


def _dimensions(verdicts: Sequence[Verdict]) -> Figures:
    means = {name: value(mean_rating([name], False), verdicts) for name in ALL_DIMENSIONS}
    return {"final": value(FINAL, verdicts), **means}


def figures(verdicts: Sequence[Verdict]) -> Figures:
    rated = scored(verdicts)
    answered = [verdict for verdict in rated if verdict.status != "missing"]
    by_dimension = {
        name: {**summary(mean_rating([name], False), rated), **_rated_by(rated, [name])} for name in ALL_DIMENSIONS
    }
    absent = [name for name, own in by_dimension.items() if own["score"] is None]
    unrated = [DIMENSION_NAMES[name].lower() for name in absent]
    unheard = any(verdict.detail.get("is_voice_unheard") for verdict in rated)
    no_score = Message(
        f"There is no final score, as nobody rated {name_some(unrated, 3)}.",
        "See --judge-model, --audio-judge-model and --ratings.",
    )
    return {
        **_rated_by(rated),
        "absent": absent,
        "official": {
            "final": value(OFFICIAL, rated),
            **_rated_by(answered),
            "by_language": {name: _dimensions(group) for name, group in group_by(answered, "language").items()},
        },
        "by_language": {
            name: {**_rated_by(group), "dimensions": _dimensions(group)}
            for name, group in group_by(rated, "language").items()
        },
        "by_task": {task: _rated_by(group) for task, group in group_by(rated, "task").items()},
        "by_dimension": by_dimension,
        "wrong_language": [verdict.uid for verdict in verdicts if verdict.detail.get("wrong_language")],
        "altered": ["voice rated without its audio"] * unheard,
        "warnings": [no_score] if absent and value(TASK_RATING, rated) is None else [],
    }
