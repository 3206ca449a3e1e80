"""From joined rows to verdicts: made now, or those that a run folder keeps."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NoReturn

from earmark.benchmarks.base import Benchmark, Grading
from earmark.errors import CallError, name_some
from earmark.evaluation.kept import Kept, Method
from earmark.evaluation.setups import recorded
from earmark.reading.kinds import unread_kind
from earmark.results import Row, is_cut_off
from earmark.verdicts import COUNTS_AS_WRONG, Verdict
from earmark.version import __version__


def method_of(benchmark: Benchmark, grading: Grading, failed: str | None) -> Method:
    own = [option for option in benchmark.options if option.name in grading.options]
    outside = [option.setting.flag for option in own if not option.is_kept and option.effect != "none"]
    return {
        "earmark_version": __version__,
        "options": {option.name: grading.options[option.name] for option in own if option.is_kept},
        "scoring": {**recorded(benchmark, grading.options), **({"failed": failed} if failed else {})},
        "judge": grading.judge.setup(grading.judge_all) if grading.judge else None,
        "account": None,
        "needs": ["--judge-model"] * bool(grading.judge) + outside,
    }


def grade(benchmark: Benchmark, rows: Sequence[Row], grading: Grading, method: Method) -> list[Verdict]:
    verdicts = benchmark.grade(rows, grading)
    if method["scoring"].get("failed"):
        verdicts = _failed_as_wrong(benchmark, verdicts, grading)
    for verdict in verdicts:
        if verdict.status == "unread":
            _explain_unread(verdict)
    return verdicts


def _explain_unread(verdict: Verdict) -> None:
    row = verdict.row
    if row.get("unread_kind"):
        verdict.detail["unread_kind"], verdict.reason = (
            row["unread_kind"],
            row.get("unread_cause") or row["unread_kind"],
        )
    else:
        verdict.detail.setdefault("unread_kind", unread_kind(row.get("prediction"), verdict.reason, is_cut_off(row)))


def _failed_as_wrong(
    benchmark: Benchmark, verdicts: Sequence[Verdict], grading: Grading, counts: Callable[[Verdict], bool] = bool
) -> list[Verdict]:
    """Each failed row gets what its benchmark gives a row with no prediction."""
    failed = {verdict.uid: verdict for verdict in verdicts if verdict.status == "failed" and counts(verdict)}
    blanks = [{**verdict.row, "prediction": None, "error": None, "missing": True} for verdict in failed.values()]
    options = {
        option.name: grading.options.get(option.name)
        for option in benchmark.options
        if option.is_kept or option.effect != "none"
    }
    again = Grading(
        grading.judge,
        options={name: value for name, value in options.items() if value is not None},
        calls=grading.calls,
    )
    for wrong in benchmark.grade(blanks, again) if blanks else []:
        if wrong.status != "failed":
            wrong.row, wrong.reason = failed[wrong.uid].row, COUNTS_AS_WRONG + failed[wrong.uid].reason
            wrong.detail["failed_as_wrong"] = True
            failed[wrong.uid] = wrong
    return [failed.get(verdict.uid, verdict) for verdict in verdicts]


def asks_otherwise(benchmark: Benchmark, asked: Method, given: Mapping[str, Any], kept: Method) -> bool:
    """Whether the judge, or the scoring options that were `given`, are not those of the kept verdicts."""
    now, then = ({**method["options"], **method["scoring"]} for method in (asked, kept))
    names = [option.name for option in benchmark.options if option.stage == "score" and option.name in given]
    differs = (
        name in then if given[name] is False else name not in now or now[name] != then.get(name) for name in names
    )
    return any(differs) or asked["judge"] not in (None, kept["judge"])


def _failed_in_grading(verdict: Verdict) -> bool:
    return bool(verdict.status == "failed" or verdict.detail.get("failed_as_wrong")) and not verdict.row.get("error")


def loses_verdicts(benchmark: Benchmark, verdicts: Sequence[Verdict], kept: Kept | None) -> bool:
    """Whether grading failed on a row that had a verdict. Without `kept`, every row is taken to have had one."""
    earlier = (
        kept.verdict(benchmark, verdict.row) if kept else Verdict(verdict.row, "")
        for verdict in verdicts
        if _failed_in_grading(verdict)
    )
    return any(verdict and not _failed_in_grading(verdict) for verdict in earlier)


def _absent_judge(prompt: str) -> NoReturn:
    raise CallError("the judge that graded this run is not named")


def kept_verdicts(benchmark: Benchmark, rows: Sequence[Row], kept: Kept) -> tuple[list[Verdict], Grading] | None:
    """The kept verdicts, with a stand-in for how they were graded. None if the rows are better graded afresh.

    A reply that came later cannot be graded in the same way without the judge, so it fails rather than lower the score.
    """
    method, found = kept.method, [kept.verdict(benchmark, row) for row in rows]
    if not method["needs"] and (None in found or method["scoring"].get("failed")):
        return None
    # A folder may come from anyone, so it gets to set only the benchmark's harmless options.
    options = benchmark.take_options(
        {o.name: method["options"].get(o.name) for o in benchmark.options if o.is_kept}, "score"
    )
    grading = Grading(options=options)
    later = [row for row, verdict in zip(rows, found, strict=True) if verdict is None]
    reason = f"it was answered after the run was graded; add {name_some(method['needs'])} to grade it"
    blanks = [{**row, "error": row.get("error") or reason} for row in later]
    failed = (
        replace(verdict, row=row)
        for verdict, row in zip(benchmark.grade(blanks, grading) if later else [], later, strict=True)
    )
    verdicts = [verdict or next(failed) for verdict in found]
    if method["scoring"].get("failed"):
        verdicts = _failed_as_wrong(benchmark, verdicts, grading, lambda verdict: bool(verdict.row.get("error")))
    if method["judge"]:
        from earmark.judge import Judge

        grading = Grading(Judge(_absent_judge), method["judge"]["mode"] == "all", options)
    return verdicts, grading
