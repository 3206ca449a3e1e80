"""From verdicts to a result. The command line, the metrics and the runner all come through here."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from earmark.benchmarks.base import Grading
from earmark.errors import Message, counted, name_some
from earmark.evaluation import setups
from earmark.evaluation.joining import Joined
from earmark.evaluation.kept import Method
from earmark.evaluation.predictions import Predictions
from earmark.evaluation.sameness import sameness_warnings
from earmark.evaluation.usage import total_usage, usage_warnings
from earmark.results import UNREAD_KINDS, Figures, ResultKeys, Setup
from earmark.verdicts import Verdict, group_by, was_not_reached
from earmark.version import __version__

RESULT_FORMAT_VERSION = 1
_SUSPICIOUS_DISAGREEMENT = 0.1
SUSPICIOUS_UNREAD = 0.1
_LOOK = "To see them, give `earmark score` --rows FILE. Then tighten the prompt, or add --judge-model."
_UNREAD = {
    "no_option": ("name no option", _LOOK),
    "several": ("name several options", _LOOK),
    "empty": ("are empty", "Check the model's chat template and stop tokens, and --max-tokens."),
    "cut_off": ("were cut off before an answer", "Run again with a higher --max-tokens."),
    "refused": ("decline, or say that there is no audio", "Check that the audio reaches the model."),
    "blocked": ("blocked by the provider's filter", "Ask the provider to relax the filter, or report the count."),
    "input_rejected": (
        "rejected by the model",
        "If the clips are too short or long, see --min-seconds and --max-seconds.",
    ),
}


def build_result(
    predictions: Predictions,
    joined: Joined,
    verdicts: Sequence[Verdict],
    grading: Grading,
    method: Method,
    data_options: Mapping[str, Any],
    name: str | None,
    notes: Sequence[str] = (),
) -> Figures:
    benchmark, run = predictions.benchmark, predictions.run
    figures = benchmark.aggregate(verdicts, grading)
    differences = {
        "other options than the data's": joined.options_differ and not run,
        "other questions than the data's": joined.question_differs,
        "other audio than the data's": joined.audio_differs,
    }
    unranked = [*figures.pop("unranked", []), *(words for words, holds in differences.items() if holds)]
    setup = setups.describe(predictions, verdicts, method, data_options, figures.pop("setup", {}), unranked)
    counts = Counter(verdict.status for verdict in verdicts)
    unread = group_by(
        verdicts, lambda verdict: verdict.detail.get("unread_kind") if verdict.status == "unread" else None
    )
    failed = counts["failed"] + len(joined.pending)
    not_reached = [v.uid for v in verdicts if v.status == "failed" and was_not_reached(v)] + joined.pending
    shortfall = benchmark.shortfall(verdicts)
    if run and not shortfall and len(run["uids"]) < run["data"]["rows"]:
        shortfall = f"the run covers {len(run['uids']):,} of {counted(run['data']['rows'], 'row')}"
    common: ResultKeys = {
        "benchmark": benchmark.name,
        "config": benchmark.config,
        "name": name or (run and run.get("name")) or setups.derived_name(predictions, setup),
        "score": figures.pop("score"),
        "ci95": figures.pop("ci95"),
        "chance": figures.pop("chance"),
        "n": figures.pop("n"),
        "unread": counts["unread"],
        "unread_by_kind": {kind: len(unread.get(kind, ())) for kind in UNREAD_KINDS},
        "failed": failed,
        "not_reached": len(not_reached),
        "missing": counts["missing"],
        "failed_as_wrong": sum(v.status == "missing" and "failed_as_wrong" in v.detail for v in verdicts),
        "unscored": counts["unscored"],
        "sample": setup["data"]["sample"],
        "partial": bool(setup["data"]["sample"] or shortfall or failed or counts["missing"]),
        "warnings": [
            *_coverage_warnings(verdicts, setup["data"]["sample"], shortfall),
            *joined.warnings(),
            *figures.pop("warnings", []),
            *usage_warnings(joined.rows),
            *_unread_warnings(unread, len(verdicts) - counts["failed"] - counts["unscored"]),
            *_setup_warnings(setup, method),
            *sameness_warnings(verdicts, grading.judge_all),
            *predictions.notes,
            *notes,
        ],
        "signature": setups.signature(benchmark, setup, method["earmark_version"]),
        "setup": setup,
        "official": figures.pop("official", None),
        "ids": {
            "missing": [verdict.uid for verdict in verdicts if verdict.status == "missing"],
            "failed": [verdict.uid for verdict in verdicts if verdict.status == "failed"] + joined.pending,
            "not_reached": not_reached,
            "duplicate": joined.duplicate,
            "unknown": joined.unknown,
            "options_differ": joined.options_differ,
        },
        "usage": total_usage(benchmark, joined.rows, is_run=bool(run)),
        "judge": method["account"],
        "format_version": RESULT_FORMAT_VERSION,
        "earmark_version": __version__,
    }
    is_deaf = (setup["audio"] or {}).get("no_audio")
    model = {"model": predictions.model + (" (no audio)" if is_deaf else "")} if predictions.model else {}
    return {**common, **model, **figures}


def _coverage_warnings(verdicts: Sequence[Verdict], is_sample: bool, shortfall: str | None) -> Iterator[str]:
    if is_sample:
        yield "This is Earmark's bundled sample, not the benchmark. Do not publish this score."
    elif shortfall:
        yield f"Partial: {shortfall}. This score is not comparable with published ones."
    as_wrong = [verdict for verdict in verdicts if verdict.detail.get("failed_as_wrong")]
    if wrong := [verdict.uid for verdict in as_wrong if not was_not_reached(verdict)]:
        yield f"{counted(len(wrong), 'failed row counts', 'failed rows count')} as wrong: {name_some(wrong, 3)}."
    if wrong := [verdict.uid for verdict in as_wrong if was_not_reached(verdict)]:
        rows = counted(len(wrong), "row was never reached and counts", "rows were never reached and count")
        yield f"{rows} as wrong: {name_some(wrong, 3)}."
    if missing := [v.uid for v in verdicts if v.status == "missing" and not v.detail.get("failed_as_wrong")]:
        rows = counted(
            len(missing), "row is missing a prediction and counts", "rows are missing a prediction and count"
        )
        yield f"{rows} as wrong: {name_some(missing, 3)}."
    left_out = [verdict for verdict in verdicts if verdict.status == "failed"]
    for is_untried, nouns in (
        (False, ("row failed and is", "rows failed and are")),
        (True, ("row was never reached and is", "rows were never reached and are")),
    ):
        if group := [verdict for verdict in left_out if was_not_reached(verdict) == is_untried]:
            yield Message(
                f"Incomplete: {counted(len(group), *nouns)} left out of the score. "
                f"The first, {group[0].uid}: {group[0].reason.rstrip('.')}.",
                "Run the command again to retry, once the cause is mended.",
            )


def _unread_warnings(unread: Mapping[str, Sequence[Verdict]], total: int) -> Iterator[str]:
    for kind in ("blocked", "input_rejected"):
        if group := unread.get(kind):
            yield Message(
                f"{counted(len(group), 'row was', 'rows were')} {_UNREAD[kind][0]}, which earns nothing. "
                f"The first, {group[0].uid}: {group[0].reason.rstrip('.')}.",
                _UNREAD[kind][1],
            )
    replied = {kind: len(group) for kind, group in unread.items() if kind not in ("blocked", "input_rejected")}
    if replied and (count := sum(map(len, unread.values()))) > SUSPICIOUS_UNREAD * total:
        cause, remedy = _UNREAD[max(replied, key=replied.__getitem__)]
        yield Message(
            f"{count / total:.0%} of the rows are unread and earn nothing, mostly as their replies {cause}.", remedy
        )


def _setup_warnings(setup: Setup, method: Method) -> Iterator[str]:
    if (setup["audio"] or {}).get("no_audio"):
        yield "This is the text-only control: the model was sent no audio."
    elif not setup["is_rankable"]:
        yield f"The setup is altered ({', '.join(setup['altered'])}), so this is not comparable with published scores."
    if (rate := (method["account"] or {}).get("disagreement_rate") or 0) > _SUSPICIOUS_DISAGREEMENT:
        yield Message(
            f"The judge overruled the rules on {rate:.0%} of the replies that both read.",
            "Before you trust this score, check its rulings: give `earmark score` --rows FILE.",
        )
