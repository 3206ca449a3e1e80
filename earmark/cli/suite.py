from __future__ import annotations

from pathlib import Path
from typing import Any

from earmark.cli import flags
from earmark.cli.output import finish, output_reserved, print_costs, print_json, print_tables, say
from earmark.studies.suite import SuiteSettings, run_suite

PARAMS = [
    flags.Argument("file", "FILE.yaml", "the suite file, of models and benchmarks"),
    flags.out("DIR", "the folder for the runs, tables, figures and report"),
    flags.JSON,
    *flags.flags_of(SuiteSettings),
]


def main(file: str, out: str, as_json: bool = False, **given: Any) -> int:
    from earmark.reports.paper import summary_table

    with output_reserved():
        outcome, results = run_suite(Path(file).expanduser(), Path(out).expanduser(), progress=True, **given)
    status = finish(outcome)  # the warnings come first here, so that the suite ends with its table
    if as_json:
        print_json(outcome)
    elif outcome.get("dry_run"):
        print_costs(outcome)
    elif results:
        say(f"Wrote {', '.join(Path(each).name for each in outcome['files'])} into {out}")
        print_tables([summary_table(results)])
    return status
