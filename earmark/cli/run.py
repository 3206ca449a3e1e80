from __future__ import annotations

from argparse import ArgumentParser
from typing import Any

from earmark.benchmarks.base import Benchmark
from earmark.cli import flags
from earmark.cli.output import finish, length_of_audio, output_reserved, print_json, say, show_result
from earmark.errors import counted
from earmark.runs.execute import dry_run, execute
from earmark.runs.spec import RunSpec


def configure(parser: ArgumentParser, benchmark: type[Benchmark] | None, details: str = flags.BREAKDOWNS) -> None:
    flags.add_benchmark(parser)
    parser.add_argument(
        "--model", metavar="SPEC", required=True, action=flags.Once,
        help="such as random, openai:NAME, hf:REPO, cascade:ASR_REPO+LLM_REPO or python:module:function",
    )  # fmt: skip
    parser.add_argument("--out", metavar="DIR", required=True, action=flags.Last, help="the run folder")
    flags.add_json(parser, details)
    flags.add_data(parser)
    flags.add_settings(parser, RunSpec)
    flags.add_own(parser, benchmark, "data", "run", "score")


def main(as_json: bool, details: bool, **settings: Any) -> int:
    flags.refuse_details_of_dry_run(details, settings)
    with output_reserved():
        spec = RunSpec.parse(progress=True, **settings)
        outcome = dry_run(spec) if spec.execution.dry_run else execute(spec)
    if not isinstance(outcome, dict):
        return show_result(outcome.benchmark, outcome.result, as_json, details)
    if as_json:
        print_json(outcome)
    else:
        say(f"{spec.benchmark.label}: {counted(outcome['rows'], 'row')}, of which {outcome['reused']:,} done already.")
        say(
            f"Left: {counted(outcome['calls'], 'call')} with {length_of_audio(outcome['audio_hours'])}, "
            f"and about {outcome['estimated_tokens']:,} tokens in. Nothing was sent."
        )
        if outcome["rows_for_judge_at_most"]:
            say(f"The judge would see {counted(outcome['rows_for_judge_at_most'], 'row')} at most.")
    return finish(outcome)
