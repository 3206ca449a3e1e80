from __future__ import annotations

from dataclasses import replace
from typing import Any

from earmark.analysis.compare import compare_paths, comparison_table
from earmark.cli import flags
from earmark.cli.output import finish, offer_details, output_reserved, print_json, print_tables, say
from earmark.errors import counted, name_some
from earmark.evaluation.results import Inputs

_DETAILS = "the difference in each task"
PARAMS = [
    flags.Argument("first", "RUN_A", "a run folder or prediction file"),
    flags.Argument("second", "RUN_B", "a second one, on the same data"),
    flags.details(_DETAILS),
    flags.JSON,
    *flags.flags_of(Inputs, "prediction files"),
]


def main(as_json: bool = False, details: bool = False, **given: Any) -> int:
    with output_reserved():
        comparison = compare_paths(progress=True, **given)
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
            offer_details(_DETAILS)
    return finish(comparison)
