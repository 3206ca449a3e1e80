from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from earmark.cli import flags
from earmark.cli.output import finish, output_reserved, say
from earmark.evaluation.results import Inputs
from earmark.reports.page import PageSettings, report_on

PARAMS = [
    flags.RUNS,
    flags.out("FILE", "ending in .html, or for the tables alone .md, .csv or .tex"),
    *flags.flags_of(PageSettings, "page"),
    *flags.flags_of(Inputs, "prediction files"),
]


def main(runs: Sequence[str], out: str, **given: Any) -> int:
    with output_reserved():
        outcome = report_on(runs, out, progress=True, **given)
    say(f"Wrote {out}")
    return finish(outcome)
