from __future__ import annotations

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from earmark.benchmarks.base import Benchmark
from earmark.cli import flags
from earmark.cli.output import output_reserved, show_result
from earmark.evaluation.sources import score_paths


def configure(parser: ArgumentParser, benchmark: type[Benchmark] | None) -> None:
    flags.add_benchmark(parser)
    parser.add_argument(
        "predictions", metavar="PREDICTIONS", nargs="+", type=Path,
        help="a prediction file or run folder; several for the shards of a run, or for configs that pair",
    )  # fmt: skip
    parser.add_argument("--rows", metavar="FILE", type=Path, help="write each row's verdict, as JSON Lines or .csv")
    flags.add_json(parser, flags.BREAKDOWNS)
    flags.add_scoring(parser, benchmark)


def main(benchmark: str, predictions: list[Path], as_json: bool, details: bool, **settings: Any) -> int:
    with output_reserved():
        evaluation = score_paths(benchmark, predictions, progress=True, **settings)
    is_paired = len(predictions) > 1 and len({verdict.row.get("config") for verdict in evaluation.verdicts}) > 1
    what = "how the other configs compare with this one" if is_paired else "the breakdowns"
    return show_result(evaluation.benchmark, evaluation.result, as_json, details, what)
