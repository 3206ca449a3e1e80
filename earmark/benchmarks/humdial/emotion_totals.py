"""The emotion track's totals, under the official weights."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from earmark.benchmarks.humdial.formulas import emotion_final
from earmark.benchmarks.humdial.plain import DIMENSION_NAMES
from earmark.benchmarks.humdial.ratings import ALL_DIMENSIONS, DIMENSIONS
from earmark.errors import Message, counted, name_some
from earmark.results import Figures
from earmark.stats.resampling import Array, as_figure, clipped, cluster_codes, interval, mean_of_present, ratio
from earmark.verdicts import Summary, Verdict, group_by, scored

SCALE = (1, 5)


class Totals:
    """Mean ratings as a function of row weights. NaN stands for a dimension that nobody rated."""

    def __init__(self, verdicts: Sequence[Verdict], dimensions: Sequence[str] = ALL_DIMENSIONS) -> None:
        self.dimensions = dimensions
        table = [[verdict.detail["ratings"].get(name, np.nan) for name in dimensions] for verdict in verdicts]
        ratings = np.array(table, dtype=float).reshape(-1, len(dimensions))
        self.sums, self.counts = np.nan_to_num(ratings), np.isfinite(ratings).astype(float)
        languages = [verdict.row["language"] for verdict in verdicts]
        self.languages = {
            language: np.flatnonzero([own == language for own in languages]) for language in sorted(set(languages))
        }

    def means(self, weights: Array, language: str) -> Array:
        rows = self.languages[language]
        return ratio(weights[:, rows] @ self.sums[rows], weights[:, rows] @ self.counts[rows])

    def of_language(self, weights: Array, language: str) -> Array:
        means = self.means(weights, language)
        if self.dimensions != ALL_DIMENSIONS:
            return mean_of_present(means)
        return np.asarray(emotion_final(means[:, :3].mean(axis=1), means[:, 3:6].mean(axis=1), *means[:, 6:].T))

    def __call__(self, weights: Array) -> Array:
        scores = [self.of_language(weights, language) for language in self.languages]
        return np.asarray(np.mean(scores or [np.full(len(weights), np.nan)], axis=0))


def _rated_by(verdicts: Sequence[Verdict], dimensions: Sequence[str]) -> str | None:
    raters = {rater for verdict in verdicts for name, rater in verdict.detail["raters"].items() if name in dimensions}
    return " and ".join(sorted(raters)) or None


def _summary(verdicts: Sequence[Verdict], dimensions: Sequence[str] = ALL_DIMENSIONS) -> Summary:
    totals = Totals(verdicts, dimensions)
    score = as_figure(totals(np.ones((1, len(verdicts)))))
    return {
        "score": score,
        "ci95": None if score is None else clipped(interval(totals, cluster_codes(verdicts), span=4), *SCALE),
        "chance": None,
        "n": sum(any(name in verdict.detail["ratings"] for name in dimensions) for verdict in verdicts),
        "rated_by": _rated_by(verdicts, dimensions),
    }


def _figures(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    totals, ones = Totals(verdicts), np.ones((1, len(verdicts)))
    return {
        "final": as_figure(totals(ones)),
        "rated_by": _rated_by(verdicts, ALL_DIMENSIONS),
        "by_language": {
            language: {
                "final": as_figure(totals.of_language(ones, language)),
                **{
                    name: as_figure(column)
                    for name, column in zip(ALL_DIMENSIONS, totals.means(ones, language).T, strict=True)
                },
            }
            for language in totals.languages
        },
    }


def aggregate(verdicts: Sequence[Verdict]) -> Figures:
    rated = scored(verdicts)
    tasks = group_by(rated, lambda verdict: verdict.task)
    by_dimension = {name: _summary(tasks.get(task, []), [name]) for task, names in DIMENSIONS.items() for name in names}
    absent = [name for name, summary in by_dimension.items() if summary["score"] is None]
    unrated = [DIMENSION_NAMES[name].lower() for name in absent]
    skipped = [verdict.uid for verdict in verdicts if verdict.reason == "too few emotional turns"]
    wrong_language = [verdict.uid for verdict in verdicts if verdict.detail.get("wrong_language")]
    unknown = [uid for verdict in verdicts for uid in verdict.detail.get("unknown_ratings", [])]
    unheard = [verdict.uid for verdict in rated if verdict.detail.get("is_voice_unheard")]
    said = [
        (
            unheard,
            Message(
                f"People rated the voice of {counted(len(unheard), 'reply that has', 'replies that have')} no audio "
                f"here: {name_some(unheard, 3)}.",
                "If the system does not speak, leave the ratings of the voice blank.",
            ),
        ),
        (unknown, f"People's ratings of unknown dialogues are left out: {name_some(unknown, 3)}."),
        (
            absent,
            Message(
                f"There is no final score, as nobody rated {name_some(unrated, 3)}.",
                "See --judge-model, --audio-judge-model and --ratings.",
            ),
        ),
        (
            skipped,
            f"Task 3 leaves out {counted(len(skipped), 'dialogue')} with too few emotional turns: "
            f"{name_some(skipped, 3)}.",
        ),
        (
            wrong_language,
            f"{counted(len(wrong_language), 'reply gets', 'replies get')} the lowest rating for the wrong language: "
            f"{name_some(wrong_language, 3)}.",
        ),
    ]
    languages = group_by(rated, lambda verdict: verdict.row["language"])
    dimensions = _figures(rated)["by_language"]
    return {
        **_summary(rated),
        "absent": absent,
        "official": _figures([verdict for verdict in rated if verdict.status != "missing"]),
        "by_language": {name: {**_summary(group), "dimensions": dimensions[name]} for name, group in languages.items()},
        "by_task": {task: _summary(group, DIMENSIONS[task]) for task, group in tasks.items()},
        "by_dimension": by_dimension,
        "warnings": [text for cause, text in said if cause],
    }
