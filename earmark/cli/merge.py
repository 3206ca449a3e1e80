from __future__ import annotations

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from earmark.benchmarks.base import Benchmark
from earmark.cli import flags
from earmark.cli.output import output_reserved, show_result
from earmark.evaluation.settings import ScoreSettings
from earmark.runs.merge import merge_shards


def configure(parser: ArgumentParser, benchmark: type[Benchmark] | None) -> None:
    parser.add_argument("paths", metavar="SHARD", nargs="+", type=Path, help="each shard's run folder")
    parser.add_argument("--out", metavar="DIR", type=Path, required=True, help="the merged run folder")
    flags.add_json(parser, flags.BREAKDOWNS)
    flags.add_settings(parser, ScoreSettings, "scoring")
    flags.add_own(parser, None, "score")


def main(as_json: bool, details: bool, **settings: Any) -> int:
    with output_reserved():
        evaluation = merge_shards(progress=True, **settings)
    return show_result(evaluation.benchmark, evaluation.result, as_json, details)
