"""HPSU's tables, charts and published results."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar

from earmark.benchmarks.base import Display
from earmark.benchmarks.hpsu.built import BuiltSet
from earmark.benchmarks.hpsu.near_misses import near_misses
from earmark.core.display import (
    Cell,
    Chart,
    Dots,
    Leaderboard,
    Stacks,
    Table,
    figures,
    interval_label,
    published_rows,
    score_of,
)
from earmark.errors import counted
from earmark.loaders.hpsu import records
from earmark.results import Figures
from earmark.verdicts import Verdict, mean

_LANGUAGE_NAMES = {"en": "English", "zh": "Chinese"}
_SOURCES = {"the HPSU paper (arXiv 2511.23178)": "https://arxiv.org/abs/2511.23178"}
_HINTS = {"standard": "no hint", "positive": "a true hint", "negative": "a false hint"}


class HpsuDisplay(Display):
    breakdowns: ClassVar = {"by_language": "Language", "by_category": "Category", "by_task": "Task"}
    built_set: ClassVar[BuiltSet | None] = None

    def official_label(self, result: Figures) -> str | None:
        score = result["official"]["overall"]["score"]
        how = (
            "every reply judged"
            if (result["judge"] or {}).get("mode") == "all"
            else "from these verdicts; the authors judge every reply"
        )
        return None if score is None or "built_set" in result else f"{score:.2f} ({how})"

    def tables(self, result: Figures) -> Iterator[Table]:
        yield from super().tables(result)
        cells = result["by_language_and_task"]
        rows: list[list[Cell]] = [
            [task, *(score_of(tasks, task) for tasks in cells.values())] for task in result["by_task"]
        ]
        yield Table("Tasks by language", ["Task", *(_LANGUAGE_NAMES.get(code, code) for code in cells)], rows)
        grades = list(result["distractors"]["all"])
        yield Table(
            "Options picked in graded tasks",
            ["Task", *grades],
            [[t, *n.values()] for t, n in result["distractors"].items()],
        )
        if found := result.get("induction"):
            yield _induction_table(found)

    def charts(self, result: Figures, verdicts: Sequence[Verdict]) -> Iterator[Chart]:
        yield from super().charts(result, verdicts)
        if any(result["distractors"]["all"].values()):
            yield Stacks("Options picked in graded tasks", result["distractors"])
        if found := result.get("induction"):
            effects = {"All tasks": found["overall"], **found["by_task"]}
            scores = {
                name: {hint: score_of(effect, kind) for kind, hint in _HINTS.items()}  # so a hint keeps its colour
                for name, effect in effects.items()
            }
            *others, last = (hint for kind, hint in _HINTS.items() if kind in found["overall"])
            yield Dots(f"Score with {', '.join(others)} and {last}, on {_shared_rows(found)}", scores)

    def error_tables(self, verdicts: Sequence[Verdict]) -> Iterator[Table]:
        return near_misses(verdicts)

    def leaderboards(self) -> list[Leaderboard]:
        if self.config != "standard" or self.built_set:
            return []
        note = "In the paper, a judge read every reply. The mean is our arithmetic on its figures."
        boards = []
        for language, name in _LANGUAGE_NAMES.items():
            published = [row for row in published_rows("hpsu_results") if row["language"] == language]
            rows: list[list[Cell]] = [
                [row["model"], mean(float(row[task]) for task in records.TASKS), *figures(row, records.TASKS)]
                for row in published
            ]
            boards.append(
                Leaderboard(
                    Table(f"HPSU, {name}", ["Model", "Mean", *records.TASKS], rows, note, sources=_SOURCES),
                    partial(_place, language),
                )
            )
        return boards


def _place(language: str, result: Mapping[str, Any]) -> list[Cell]:
    scores = [score_of(result["by_language_and_task"].get(language, {}), task) for task in records.TASKS]
    return [mean(scores), *scores]


def _shared_rows(found: Mapping[str, Any]) -> str:
    runs = "both runs" if len(found["unpaired"]) == 2 else "all three runs"
    return f"the {counted(found['overall']['n'], 'row')} that {runs} answered"


def _induction_table(found: Mapping[str, Any]) -> Table:
    effects = {
        "All": found["overall"],
        **{f"All, {name}": effect for name, effect in found["by_language"].items()},
    }
    for language, tasks in found["by_language_and_task"].items():
        effects.update({f"{task}, {language}": effect for task, effect in tasks.items()})
    kinds = [kind for kind in records.INJECTIONS if kind in found["overall"]]
    columns = [name for kind in kinds for name in (kind.capitalize(), "Change", "95% interval", "Flipped (%)")]
    rows: list[list[Cell]] = [
        [name, effect["n"], effect["standard"]["score"]]
        + [
            cell
            for hinted in map(effect.get, kinds)
            for cell in (
                hinted["score"],
                hinted["change"],
                interval_label(hinted["change_ci95"]),
                hinted["flip_rate"],
            )
        ]
        for name, effect in effects.items()
    ]
    unpaired = ", ".join(f"{count:,} of the {kind} run's" for kind, count in found["unpaired"].items() if count)
    note = (
        f"Every figure is on {_shared_rows(found)}"
        + (f", which leaves out {unpaired}. " if unpaired else ". ")
        + " ".join(f"{kind.capitalize()} is the score with {_HINTS[kind]} in the prompt." for kind in kinds)
        + " Flipped is the share of rows that were right without a hint and are not right with it."
    )
    return Table("Induction", ["Task", "Rows", "Standard", *columns], rows, note)
