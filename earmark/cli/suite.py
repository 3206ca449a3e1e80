from __future__ import annotations

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from earmark.benchmarks.base import Benchmark
from earmark.cli import flags
from earmark.cli.output import finish, output_reserved, print_costs, print_json, print_tables, say
from earmark.studies.suite import SuiteSettings, run_suite


def configure(parser: ArgumentParser, benchmark: type[Benchmark] | None) -> None:
    parser.add_argument("file", metavar="FILE.yaml", type=Path, help="the suite file, of models and benchmarks")
    parser.add_argument(
        "--out", metavar="DIR", type=Path, required=True, help="the folder for the runs, tables, figures and report"
    )
    flags.add_json(parser)
    flags.add_settings(parser, SuiteSettings)


def main(as_json: bool, **settings: Any) -> int:
    from earmark.reports.paper import summary_table

    with output_reserved():
        outcome, evaluations = run_suite(progress=True, **settings)
    status = finish(outcome)  # the warnings come first here, so that the suite ends with its table
    if as_json:
        print_json(outcome)
    elif outcome.get("dry_run"):
        print_costs(outcome)
    elif evaluations:
        say(f"Wrote {', '.join(Path(file).name for file in outcome['files'])} into {settings['out']}")
        print_tables([summary_table(evaluations)])
    return status
