"""The demo's table and its finding, both worked out from the runs."""

from __future__ import annotations

from collections.abc import Sequence

from earmark.analysis.compare import compare_results
from earmark.core import marks
from earmark.core.display import Cell, Table, cell_label
from earmark.core.headline import shown_metric
from earmark.core.result import Result
from earmark.errors import counted
from earmark.reports.paper import summary_table
from earmark.scoring.statistics import SIGNIFICANCE, holm

# The names of two models in the suite file.
SYSTEM, CONTROL = "Cascade", "Text only"


def _by_benchmark(results: Sequence[Result]) -> dict[str, dict[str, Result]]:
    """Under each title, the runs by their names in the suite file."""
    found: dict[str, dict[str, Result]] = {}
    for result in results:
        found.setdefault(result.benchmark.card.title, {})[result["name"]] = result
    return found


def score_table(results: Sequence[Result]) -> Table:
    """The suite's table under shorter names, to fit a narrow window, with chance and the number of rows."""
    whole, names = summary_table(results), dict.fromkeys(result["name"] for result in results)
    rows: list[list[Cell]] = []
    for name, (_, *scores) in zip(names, whole.rows, strict=True):
        own = [result.marks for result in results if result["name"] == name]
        shared = [mark for mark in own[0] if all(mark["code"] in marks.codes(each) for each in own)]
        rows.append([f"{name} {marks.label(shared)}", *scores])
    headings, measures, summaries = [], [], []
    for title, runs in _by_benchmark(results).items():
        first = next(iter(runs.values()))
        metric = shown_metric(first.benchmark, *runs.values())
        headings.append(title if metric.name == first["metric"] else f"{title} {metric.label.split()[0]}")
        measures.append(f"{title}: {metric.label}")
        summaries.append(first["metrics"][metric.name])
    rows += [[name, *(each[key] for each in summaries)] for name, key in (("Chance", "chance"), ("Rows", "n"))]
    note = (
        f"{'; '.join(measures)}. The Final is HumDial's score, which needs a judge. A dash means that the model cannot "
        f"take that benchmark. {SYSTEM} is Whisper-tiny with SmolLM2, and {CONTROL} is the same without the audio; "
        f"the replies of both were recorded earlier. {marks.legend(mark for each in results for mark in each.marks)}"
    )
    return Table("Model", ["Model", *headings], rows, note)


def finding(results: Sequence[Result]) -> str:
    """Whether the audio helps, by its clearest effect. That is picked from several, so p is corrected for them all."""
    compared = {
        title: compare_results(runs[CONTROL], runs[SYSTEM])
        for title, runs in _by_benchmark(results).items()
        if SYSTEM in runs and CONTROL in runs
    }
    corrected = dict(zip(compared, holm([each["p_value"] for each in compared.values()]), strict=True))
    title = min(compared, key=lambda title: (corrected[title], -abs(compared[title]["difference"])))
    most, p = compared[title], corrected[title]
    change, rows = f"from {cell_label(most['a'])} to {cell_label(most['b'])} on {title}", counted(most["n"], "row")
    evidence = f"(p = {p:.2g}, corrected for {counted(len(compared), 'benchmark')})"
    if p < SIGNIFICANCE:
        verb = "lifts" if most["better"] == "b" else "lowers"
        return f"The audio {verb} {SYSTEM} {change}. That is more than luck, though on only {rows} {evidence}."
    return (
        f"These samples do not show that {SYSTEM} gains from listening. The audio moves its score {change}, "
        f"and on {rows} that could be luck {evidence}."
    )
