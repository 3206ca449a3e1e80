"""How HPSU's results are shown: its tables and charts, its paper's layout, and its rules in plain words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from earmark.benchmarks.hpsu.summary import MEAN_OVER_TASKS, OFFICIAL, seen_by_authors
from earmark.core import explain
from earmark.core.display import (
    Cell,
    Chart,
    Column,
    Display,
    Dots,
    Layout,
    RowView,
    Stacks,
    Table,
    interval_label,
    published_rows,
    score_of,
)
from earmark.core.example import Example
from earmark.core.headline import joined, official_line
from earmark.core.reply import Reply
from earmark.core.verdict import Verdict, group_by
from earmark.errors import counted
from earmark.loaders.hpsu.records import GRADED, GRADES, INJECTIONS, MULTIPLE, TASKS
from earmark.scoring.metrics import share

_LANGUAGES = {"en": "English", "zh": "Chinese"}
# Social Attributes and Emotion Recognition are basic, and the other three categories complex.
_GROUPS = {"Basic": TASKS[:6], "Complex": TASKS[6:]}
_HINTS = {"standard": "no hint", "positive": "a true hint", "negative": "a false hint"}
_PUBLISHED = Layout(
    "HPSU",
    (),
    "In the paper, a judge read every reply. The means are our arithmetic on its figures.",
    {"the HPSU paper (arXiv 2511.23178)": "https://arxiv.org/abs/2511.23178"},
    ("Human", "Random Guess"),
)
# The authors' script pools the languages, but their paper gives each apart.
_MEAN_OF_CELLS = share(
    "mean_of_cells", seen_by_authors, lambda v: (v.task, v.labels["language"]), "mean of the two languages' means"
)
_RULES = {
    "yes or no": "The reply was read as a yes or a no.",
    "neither yes nor no": "The reply says neither yes nor no.",
    "restated a statement": "The reply repeats one of the two statements, which counts as choosing that one.",
    "named the answer, which was not offered": "The reply names the true answer in its own words.",
}
# What the judge found in the reply, for each of its verdicts.
_FINDINGS = {
    "right": "the true answer",
    "wrong": "a wrong answer, or none",
    "similar": "the option that is close to the true answer",
    "middle": "the option that lies between the true answer and its opposite",
    "opposite": "the opposite of the true answer",
    "blank": "none of the options",
    "Perfect": "exactly the true labels",
    "Incomplete": "some of the true labels and nothing else",
    "Incorrect": "a label that is not true, or no label",
}


@dataclass(frozen=True)
class HpsuDisplay(Display):
    config: str | None  # None for a built set, which has no paper

    def lines(self, result: Mapping[str, Any]) -> dict[str, str]:
        is_judged = (result["judge"] or {}).get("mode") == "all"
        how = "(every reply judged)" if is_judged else "(from these verdicts; the authors judge every reply)"
        effect = result.get("induction", {}).get("overall", {})
        hinted = {
            kind.title(): f"{_HINTS[kind]} moves the score from {effect['standard']['score']:.2f} to "
            f"{effect[kind]['score']:.2f}, on {counted(effect['n'], 'shared row')}"
            for kind in INJECTIONS
            if kind in effect
        }
        return {**(official_line(result, how) if self.config else {}), **hinted}

    def tables(self, result: Mapping[str, Any]) -> Iterator[Table]:
        cells, picks = result["by_language_and_task"], result["distractors"]
        rows: list[list[Cell]] = [
            [task, *(score_of(tasks, task) for tasks in cells.values())] for task in result["by_task"]
        ]
        yield Table("Tasks by language", ["Task", *(_LANGUAGES.get(code, code) for code in cells)], rows)
        rows = [[task, *counts.values()] for task, counts in picks.items()]
        yield Table("Options picked in graded tasks", ["Task", *picks["all"]], rows)
        if found := result.get("induction"):
            yield _induction_table(found)

    def charts(self, result: Mapping[str, Any], verdicts: Sequence[Verdict]) -> Iterator[Chart]:
        if any(result["distractors"]["all"].values()):
            yield Stacks("Options picked in graded tasks", result["distractors"])
        if found := result.get("induction"):
            effects = {"All tasks": found["overall"], **found["by_task"]}
            scores = {
                name: {hint: score_of(effect, kind) for kind, hint in _HINTS.items()}  # so a hint keeps its colour
                for name, effect in effects.items()
            }
            hints = joined([hint for kind, hint in _HINTS.items() if kind in found["overall"]])
            yield Dots(f"Score with {hints}, on {_shared_rows(found)}", scores)

    def error_tables(self, examples: Mapping[str, Example], verdicts: Sequence[Verdict]) -> Iterator[Table]:
        """How near the truth the wrong picks lie, in the tasks whose options are graded."""
        picks = (verdict for verdict in verdicts if verdict.labels["rule"] == GRADED and verdict.status == "read")
        if not (wrong := [verdict for verdict in picks if verdict.detail["outcome"] in GRADES[1:]]):
            return
        rows: list[list[Cell]] = []
        for task, group in {"All": wrong, **group_by(wrong, "task")}.items():
            counts = Counter(verdict.detail["outcome"] for verdict in group)
            rows.append([task, len(group), *(100 * counts[grade] / len(group) for grade in GRADES[1:])])
        columns = ["Task", "Wrong picks", *(f"{grade.capitalize()} (%)" for grade in GRADES[1:])]
        note = "A similar option is a near miss. A model that guesses picks each kind a third of the time."
        yield Table("Wrong picks", columns, rows, note)

    def layouts(self) -> list[Layout]:
        if not self.config:
            return []
        table = published_rows("hpsu_results") if self.config == "standard" else []

        def column(title: str, group: str, language: str, tasks: Sequence[str]) -> Column:
            means = {r["model"]: fmean(float(r[task]) for task in tasks) for r in table if r["language"] == language}
            rows = {"language": [language], "task": tasks}
            return Column(title, MEAN_OVER_TASKS, OFFICIAL, rows, group, means, is_total=len(tasks) > 1, decimals=1)

        english, chinese = (column(name, "", language, TASKS) for language, name in _LANGUAGES.items())
        both = {n: fmean([own, chinese.published[n]]) for n, own in english.published.items() if n in chinese.published}
        total = Column("All", _MEAN_OF_CELLS, published=both, is_total=True)
        layouts = [replace(_PUBLISHED, columns=[english, chinese, total], is_for_paper=False)]
        for language, name in _LANGUAGES.items():
            columns = []
            for group, tasks in _GROUPS.items():
                columns += [column(task, group, language, [task]) for task in tasks]
                columns.append(column("Mean", group, language, tasks))
            columns.append(column("All", "", language, TASKS))
            layouts.append(replace(_PUBLISHED, title=f"HPSU ({self.config}), {name}", columns=columns))
        return layouts

    def graded(self, example: Example, reply: Reply, verdict: Verdict) -> RowView:
        view, how = super().graded(example, reply, verdict), _RULES.get(verdict.reason)
        if verdict.detail.get("judged"):
            grade = verdict.detail["outcome"]
            how = f"The judge found that the reply gives {_FINDINGS[grade]}."
            if verdict.status == "read" and verdict.read is None:  # this judge grades without naming an option
                near = (example.row["attributes"] or {}).get(grade) or _FINDINGS[grade]
                view = replace(view, read=verdict.gold if grade in ("right", "Perfect") else near)
        if view.notes and verdict.labels["rule"] == MULTIPLE:
            view = replace(view, notes=["A true label is not among the options, so no pick can earn full points."])
        elif view.notes:
            note = "A reply that names that answer still earns the point, as it does from the authors."
            view = replace(view, notes=[f"{explain.NOT_AN_OPTION} {note}"])
        return replace(view, reason=explain.reason(verdict, reply, how))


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
    kinds = [kind for kind in INJECTIONS if kind in found["overall"]]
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
