"""`earmark score hpsu --input_json ...`: the official script's flags and output files."""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import Any

from earmark.cli import flags
from earmark.cli.output import output_reserved, show_result
from earmark.errors import InputError
from earmark.evaluation.sources import evaluate_paths
from earmark.loaders.hpsu.records import GRADED, MULTIPLE, YES_NO
from earmark.support.sheets import records_as_csv
from earmark.support.storage import write_bytes, write_json
from earmark.verdicts import Verdict

FLAG = "--input_json"

# Google keeps this name pointed at its current model. The version that the official script names is retired.
_DEFAULT_JUDGE = "gemini-flash-latest"
_CSV_COLUMNS = (
    "id", "metric", "language", "judge_isright", "judge_types", "judge_mc", "judge_jb", "answer",
    "prediction_raw", "question", "attributes", "selected_field", "explanation",
)  # fmt: skip


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="earmark score", description="Judge every row, with the official script's flags."
    )
    flags.add_benchmark(parser)
    parser.add_argument(FLAG, type=Path, required=True, help="the prediction file")
    parser.add_argument("--api_key", help="the judge's key (default: OPENAI_API_KEY, which other users cannot see)")
    parser.add_argument("--base_url", help="the judge's endpoint")
    parser.add_argument("--model", default=_DEFAULT_JUDGE, help="the judge (default: %(default)s)")
    parser.add_argument(
        "--output_json",
        type=Path,
        default=Path("result.json"),
        help="the summary and each row's verdict (default: %(default)s)",
    )
    parser.add_argument("--output_csv", type=Path, help="also write the verdicts as CSV")
    parser.add_argument(
        "--retries", type=int, default=2, help="further tries after a failed call (default: %(default)s)"
    )
    parser.add_argument(
        "--sleep_on_error",
        type=float,
        default=1.5,
        metavar="SECONDS",
        help="the wait before the first retry (default: %(default)s)",
    )
    parser.add_argument("--concurrency", metavar="N", help="the judge's calls in flight (default: 32)")
    parser.add_argument("--config", help="positive or negative, for induction prompts")
    flags.add_json(parser)
    return parser


def main(argv: list[str]) -> int:
    given = _parser().parse_intermixed_args(argv)
    if given.input_json.resolve() in [path.resolve() for path in (given.output_json, given.output_csv) if path]:
        raise InputError(f"The output would overwrite {given.input_json}.", remedy="Choose another file.")
    with output_reserved():
        [evaluation] = evaluate_paths(
            [given.input_json], "hpsu", config=given.config, reuse="never", progress=True,
            judge="all", judge_model=given.model,
            judge_base_url=given.base_url, judge_api_key=given.api_key, retries=given.retries,
            retry_wait=given.sleep_on_error, concurrency=given.concurrency,
        )  # fmt: skip
    result, rows = evaluation.result, [_official_row(verdict) for verdict in evaluation.verdicts]
    incomplete = {"failed": result["failed"], "warnings": result["warnings"]} if result["failed"] else {}
    write_json(given.output_json, {"summary": result["official"], "results": rows, **incomplete})
    if given.output_csv:
        flat = [
            {**row, "attributes": row["attributes"] and json.dumps(row["attributes"], ensure_ascii=False)}
            for row in rows
        ]
        write_bytes(given.output_csv, records_as_csv(flat, _CSV_COLUMNS, for_excel=False))
    return show_result(evaluation.benchmark, result, given.as_json, details=True)


def _official_row(verdict: Verdict) -> dict[str, Any]:
    row, rule, outcome = verdict.row, verdict.row["metric"], verdict.detail["outcome"]
    if rule in (MULTIPLE, YES_NO):
        judged = {"judge_mc" if rule == MULTIPLE else "judge_jb": outcome}
    else:
        judged = {"judge_isright": "right" if outcome == "right" else "wrong"}
        judged.update({"judge_types": outcome} if rule == GRADED else {})
    has_failed = verdict.status == "failed"
    return {
        **{key: row[key] for key in ("id", "metric", "language", "question", "answer")},
        "attributes": row["attributes"] or "",
        **({"selected_field": row["selected_field"]} if rule == YES_NO else {}),
        "prediction_raw": row["prediction"],
        **(dict.fromkeys(judged, "failed") if has_failed else judged),
        "explanation": verdict.reason if has_failed else verdict.detail.get("explanation", ""),
    }
