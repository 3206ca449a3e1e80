from __future__ import annotations

from argparse import ArgumentParser
from dataclasses import replace
from typing import Any

from earmark.benchmarks.base import Benchmark
from earmark.cli import flags
from earmark.cli.output import finish, offer_details, output_reserved, print_json, print_tables, say
from earmark.errors import counted, name_some
from earmark.evaluation.comparison import compare_paths, comparison_table


def configure(parser: ArgumentParser, benchmark: type[Benchmark] | None) -> None:
    parser.add_argument("first", metavar="RUN_A", help="a run folder or prediction file")
    parser.add_argument("second", metavar="RUN_B", help="a second one, on the same data")
    flags.add_json(parser, "the difference in each task")
    flags.add_runs(parser)


def main(as_json: bool, details: bool, **settings: Any) -> int:
    with output_reserved():
        comparison = compare_paths(progress=True, **settings)
    if as_json:
        print_json(comparison)
    else:
        table = comparison_table(comparison)
        print_tables([table if details else replace(table, rows=table.rows[:1], note="")])
        say()
        for side, uids in zip(comparison["runs"].values(), comparison["flipped"].values(), strict=True):
            say(f"{side} does better on {counted(len(uids), 'row')}" + (f": {name_some(uids, 3)}" if uids else ""))
        say(f"\n{comparison['verdict']}")
        if not details:
            offer_details("the difference in each task")
    return finish(comparison)
