"""The demo's table and its finding, both worked out from the runs."""

from __future__ import annotations

from collections.abc import Sequence

from earmark.benchmarks.base import Evaluation
from earmark.errors import counted
from earmark.evaluation.comparison import SIGNIFICANCE, compare_evaluations
from earmark.reports.grid import by_benchmark
from earmark.stats.paired import holm
from earmark.core.display import Cell, ShownScore, Table, cell_label, shown_score

# The names of two models in the suite file.
SYSTEM, CONTROL = "Cascade", "Text only"


def _name(run: Evaluation) -> str:
    """As the suite file has it, without the note on the setup that other tables add."""
    return str(run.result["name"])


def _by_benchmark(evaluations: Sequence[Evaluation]) -> list[list[Evaluation]]:
    return [[*runs.values()] for runs in by_benchmark(evaluations)]


def _heading(run: Evaluation, shown: ShownScore) -> str:
    return run.benchmark.title + (f" {shown.name.partition(' (')[0]}" if shown.is_stand_in else "")


def score_table(evaluations: Sequence[Evaluation]) -> Table:
    """A row per model, then chance and the number of rows, with a column per benchmark."""
    names = dict.fromkeys(map(_name, evaluations))
    headings, measures, columns = [], [], []
    for runs in _by_benchmark(evaluations):
        scores = {_name(run): shown_score(run.benchmark, run.result) for run in runs}
        shown = scores[_name(runs[0])]
        headings.append(_heading(runs[0], shown))
        measures.append(f"{runs[0].benchmark.title}: {shown.name}")
        column: list[Cell] = [scores[name].score if name in scores else None for name in names]
        columns.append([*column, shown.chance, shown.n])
    rows: list[list[Cell]] = [[*row] for row in zip([*names, "Chance", "Rows"], *columns, strict=True)]
    note = (
        f"{'; '.join(measures)}. The Final is HumDial's score, which needs a judge. A dash means that the model cannot "
        f"take that benchmark. {SYSTEM} is Whisper-tiny with SmolLM2, and {CONTROL} is the same without the audio; "
        "the replies of both were recorded earlier."
    )
    return Table("Model", ["Model", *headings], rows, note)


def finding(evaluations: Sequence[Evaluation]) -> str:
    """Whether the audio helps, by its clearest effect. That is picked from several, so p is corrected for them all."""
    named = ({_name(run): run for run in runs} for runs in _by_benchmark(evaluations))
    compared = [
        (runs[SYSTEM].benchmark.title, compare_evaluations(runs[CONTROL], runs[SYSTEM]))
        for runs in named
        if SYSTEM in runs and CONTROL in runs
    ]
    corrected = holm([comparison["p_value"] for _, comparison in compared])
    tested = [*zip(compared, corrected, strict=True)]
    (title, most), p = min(tested, key=lambda each: (each[1], -abs(each[0][1]["difference"])))
    change = f"from {cell_label(most['a'])} to {cell_label(most['b'])} on {title}"
    rows = counted(most["n"], "row")
    evidence = f"(p = {p:.2g}, corrected for {counted(len(compared), 'benchmark')})"
    if p < SIGNIFICANCE:
        verb = "lifts" if most["difference"] > 0 else "lowers"
        return f"The audio {verb} {SYSTEM} {change}. That is more than luck, though on only {rows} {evidence}."
    return (
        f"These samples do not show that {SYSTEM} gains from listening. The audio moves its score {change}, "
        f"and on {rows} that could be luck {evidence}."
    )
