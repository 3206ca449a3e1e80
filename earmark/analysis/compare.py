"""`earmark compare`: whether two runs differ, on the rows that both answered."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from earmark.benchmarks.base import Benchmark, Evaluation
from earmark.errors import InputError, Message, counted, name_some
from earmark.evaluation.returned import raise_warnings
from earmark.evaluation.sources import PathLike, as_paths, evaluate_paths
from earmark.stats.paired import StatisticOf, difference_interval, holm, p_value, value
from earmark.verdicts import Verdict, group_by, scored
from earmark.core.display import Cell, Table, interval_label

SIGNIFICANCE = 0.05
_SAME_DATA = "Compare runs on the same data."


def compare_paths(first: PathLike, second: PathLike, benchmark: str | None = None, **settings: Any) -> dict[str, Any]:
    evaluations = evaluate_paths(as_paths([first, second]), benchmark, **settings)
    if len(evaluations) != 2:
        raise InputError(
            f"{first} and {second} hold {counted(len(evaluations), 'run')} between them.", remedy="Compare two."
        )
    return compare_evaluations(*evaluations)


def compare(first: PathLike, second: PathLike, benchmark: str | None = None, **settings: Any) -> dict[str, Any]:
    """Compare two run folders or prediction files. Differences are B (`second`) minus A (`first`)."""
    comparison = compare_paths(first, second, benchmark, **settings)
    raise_warnings(comparison)
    return comparison


def is_answered(verdict: Verdict) -> bool:
    return verdict.status != "failed" and not verdict.row.get("missing")


def essence(benchmark: Benchmark, verdict: Verdict, is_perturbed: bool) -> Any:
    """What two runs must share for a row to be the same question. A perturbation may move options and times."""
    if is_perturbed and (question := benchmark.question(verdict.row)):
        return question.text, sorted(map(str, question.options)), question.answer
    return None if is_perturbed and benchmark.scored_audio else benchmark.essence(verdict.row)


def _paired(a: Evaluation, b: Evaluation) -> tuple[list[Verdict], list[Verdict]]:
    if type(a.benchmark) is not type(b.benchmark):
        raise InputError(
            f"{a.name} is a run of {a.benchmark.label} and {b.name} of {b.benchmark.label}.",
            remedy="Compare like with like.",
        )
    if a.result["sample"] != b.result["sample"]:
        raise InputError(f"Only one of {a.name} and {b.name} ran on the sample.", remedy=_SAME_DATA)
    first, second = ({v.uid: v for v in e.verdicts if is_answered(v)} for e in (a, b))
    shared = sorted(first.keys() & second.keys())
    for run, answered in ((a, first), (b, second)):
        if not answered:
            raise InputError(f"{run.name} has no answered row.", remedy="Score it alone to see why.")
    if not shared:
        raise InputError(f"{a.name} and {b.name} have no answered row in common.", remedy=_SAME_DATA)

    is_perturbed = any(run.result["setup"]["perturbations"] for run in (a, b))

    def differs(one: Verdict, other: Verdict) -> bool:
        heard = {row["audio_sha"] for row in (one.row, other.row) if row.get("audio_sha")}
        return len(heard) > 1 or essence(a.benchmark, one, is_perturbed) != essence(a.benchmark, other, is_perturbed)

    if changed := [uid for uid in shared if differs(first[uid], second[uid])]:
        raise InputError(
            f"{a.name} and {b.name} saw different data or a different option order in {counted(len(changed), 'row')} "
            f"({name_some(changed, 3)}).",
            remedy="Run both on the same revision.",
        )
    return [first[uid] for uid in shared], [second[uid] for uid in shared]


def _difference(
    statistic_of: StatisticOf, first: Sequence[Verdict], second: Sequence[Verdict], span: float
) -> dict[str, Any]:
    a, b = value(statistic_of, first), value(statistic_of, second)
    if a is None or b is None:
        return {"a": a, "b": b, "difference": None, "ci95": None, "p_value": None, "n": len(first)}
    return {
        "a": a,
        "b": b,
        "difference": b - a,
        "ci95": difference_interval(statistic_of, first, second, span),
        "p_value": p_value(statistic_of, first, second),
        "n": len(first),
    }


def on_one_figure(evaluations: Sequence[Evaluation]) -> list[Evaluation]:
    """The runs as they are, or if one has no score and all have a stand-in, by that."""
    if all(run.result["score"] is not None for run in evaluations):
        return list(evaluations)
    others = [other for run in evaluations if (other := run.benchmark.by_stand_in(run))]
    return others if len(others) == len(evaluations) else list(evaluations)


def compare_evaluations(a: Evaluation, b: Evaluation) -> dict[str, Any]:
    usual = a.benchmark.score_name
    a, b = on_one_figure([a, b])
    first, second = _paired(a, b)
    benchmark, span = a.benchmark, a.benchmark.scale[1] - a.benchmark.scale[0]
    if a.name == b.name or a.benchmark.config != b.benchmark.config:  # a hint must not pass for a better model
        a, b = (replace(run, name=f"{run.name} [{run.benchmark.config}]") for run in (a, b))
    partner = {verdict.uid: verdict for verdict in scored(second)}
    graded = [verdict for verdict in scored(first) if verdict.uid in partner]
    tasks = {
        task: _difference(benchmark.task_statistic, group, [partner[verdict.uid] for verdict in group], span)
        for task, group in group_by(graded, lambda verdict: verdict.task).items()
    }
    tested = [entry for entry in tasks.values() if entry["p_value"] is not None]
    for entry, corrected in zip(tested, holm([entry["p_value"] for entry in tested]), strict=True):
        entry["p_corrected"] = corrected
    overall = _difference(benchmark.statistic, first, second, span)
    left_out = {"a": len(a.verdicts) - len(first), "b": len(b.verdicts) - len(second)}
    warnings = [Message.of(warning).after(f"{run.name}: ") for run in (a, b) for warning in run.result["warnings"]]
    warnings += [*judging_warnings(a, b), *left_out_warnings(a, b)]
    return {
        "benchmark": benchmark.name,
        "runs": {"a": a.name, "b": b.name},
        "signatures": {"a": a.result["signature"], "b": b.result["signature"]},
        **overall,
        "verdict": _verdict(overall, a.name, b.name)
        + f" This is the {benchmark.score_name}." * (benchmark.score_name != usual),
        "score_name": benchmark.score_name,
        "by_task": tasks,
        "flipped": {
            "a_better": [verdict.uid for verdict in graded if verdict.points > partner[verdict.uid].points],
            "b_better": [verdict.uid for verdict in graded if verdict.points < partner[verdict.uid].points],
        },
        "left_out": left_out,
        "sample": a.result["sample"],
        "failed": a.result["failed"] + b.result["failed"],
        "warnings": warnings,
    }


def judging_warnings(a: Evaluation, b: Evaluation) -> Iterator[Message]:
    if a.result["setup"]["judge"] != b.result["setup"]["judge"]:
        yield Message(
            f"{a.name} and {b.name} were not judged in the same way.", "Add --judge-model to grade both alike."
        )


def left_out_warnings(a: Evaluation, b: Evaluation) -> Iterator[Message]:
    """How many rows of either run are not compared, and why."""
    runs = {"A": {v.uid: v for v in a.verdicts}, "B": {v.uid: v for v in b.verdicts}}
    unreached = {side: set(run.result.get("ids", {}).get("not_reached", ())) for side, run in (("A", a), ("B", b))}

    def reason(uid: str) -> str | None:
        for side, verdicts in runs.items():
            if uid in unreached[side]:
                return f"not reached in {side}"
            if uid not in verdicts:
                return f"not in {side}"
            if not is_answered(verdicts[uid]):
                return (
                    f"without a reply in {side}" if verdicts[uid].row.get("missing") else f"without a result in {side}"
                )
        return None

    if reasons := Counter(filter(None, map(reason, runs["A"] | runs["B"]))):
        why = ", ".join(f"{count:,} {words}" for words, count in reasons.items())
        rows = counted(reasons.total(), "row is", "rows are")
        yield Message(f"Only rows that both runs answered are compared: {rows} left out ({why}).")


def mirrored(comparison: dict[str, Any]) -> dict[str, Any]:
    """The comparison with A and B changed round, which needs no new resampling. Its warnings are left out."""

    def turned(entry: dict[str, Any]) -> dict[str, Any]:
        change, bounds = entry["difference"], entry["ci95"]
        negated = {"difference": change and -change, "ci95": bounds and [0 - bounds[1], 0 - bounds[0]]}
        return {**entry, "a": entry["b"], "b": entry["a"], **negated}

    made = turned(comparison)
    for key in ("runs", "signatures", "left_out", "flipped"):
        made[key] = dict(zip(comparison[key], reversed(comparison[key].values()), strict=True))
    rest = comparison["verdict"].removeprefix(_verdict(comparison, *comparison["runs"].values()))
    tasks = {task: turned(entry) for task, entry in comparison["by_task"].items()}
    return {**made, "verdict": _verdict(made, *made["runs"].values()) + rest, "by_task": tasks, "warnings": []}


def _verdict(overall: dict[str, Any], first: str, second: str) -> str:
    if overall["difference"] is None:
        return "The runs have no overall score to compare; see the warnings."
    evidence = (
        f"B minus A is {overall['difference']:+.2f} (95% interval {interval_label(overall['ci95'])}; "
        f"p = {overall['p_value']:.2g}; {counted(overall['n'], 'row')})"
    )
    if overall["p_value"] >= SIGNIFICANCE:
        return f"No clear difference between {first} (A) and {second} (B): {evidence}."
    winner, loser = (f"{second} (B)", f"{first} (A)")[:: 1 if overall["difference"] > 0 else -1]
    return f"{winner} is better than {loser}: {evidence}."


def comparison_table(comparison: dict[str, Any], task_label: Callable[[str], str] = str) -> Table:
    def p_label(p: float | None) -> str | None:
        return None if p is None else f"{p:.2g}" + (" *" if p < SIGNIFICANCE else "")

    rows: list[list[Cell]] = [
        [
            name,
            entry["a"],
            entry["b"],
            entry["difference"],
            interval_label(entry["ci95"]),
            p_label(p),
            entry["n"],
        ]
        for name, entry, p in [
            ("All", comparison, comparison["p_value"]),
            *((task_label(name), entry, entry.get("p_corrected")) for name, entry in comparison["by_task"].items()),
        ]
    ]
    note = f"* marks p below {SIGNIFICANCE}. Tasks' p-values, but not intervals, are corrected by Holm's method."
    title = "{a} (A) against {b} (B)".format_map(comparison["runs"])
    return Table(title, ["Task", "A", "B", "B minus A", "95% interval", "p", "Rows"], rows, note)
