from __future__ import annotations

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from earmark.benchmarks.base import Benchmark
from earmark.cli import flags, run
from earmark.cli.output import finish, output_reserved, print_costs, print_details, print_json, say, wrapped
from earmark.reports.diagnoses import probe_table
from earmark.studies.diagnose import NOT_TAKEN, run_diagnosis


def configure(parser: ArgumentParser, benchmark: type[Benchmark] | None) -> None:
    run.configure(parser, benchmark, "the score under each probe")
    flags.hide(parser, NOT_TAKEN)


def main(out: str, as_json: bool, details: bool, **settings: Any) -> int:
    flags.refuse_details_of_dry_run(details, settings)
    with output_reserved():
        found = run_diagnosis(out=Path(out), progress=True, **settings)
    outcome = found if isinstance(found, dict) else found.outcome
    if as_json:
        print_json(outcome)
    elif isinstance(found, dict):
        print_costs(found)
    else:
        say(f"{found.baseline.name} on {found.baseline.benchmark.label}")
        for answer in found.answers:
            say(f"\n{answer.question}\n{wrapped(answer.text, '  ')}")
        say(f"\nFindings: {', '.join(finding['kind'] for finding in outcome['findings']) or 'none'}.")
        say(f"The evidence is in {Path(out, 'diagnosis.html')}")
        print_details([probe_table(found.baseline.result, outcome["probes"])], details, "the score under each probe")
    return finish(outcome)
