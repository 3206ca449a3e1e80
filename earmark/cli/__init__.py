"""The `earmark` command. Each subcommand is a module with `configure` and `main`, imported when used."""

from __future__ import annotations

import argparse
import atexit
import gc
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from earmark.benchmarks.base import Benchmark
from earmark.benchmarks.registry import BENCHMARKS, benchmark_class
from earmark.cli.output import EXIT_BAD_INPUT, EXIT_INCOMPLETE, EXIT_INTERRUPTED, tell
from earmark.errors import EarmarkError, EarmarkWarning
from earmark.version import __version__

COMMANDS = {
    "demo": "Run and score the bundled samples, with no key, GPU or network.",
    "run": "Run a model on a benchmark. Repeat the command to resume.",
    "suite": "Run models by benchmarks from one file, and write the paper's table. Repeat the command to resume.",
    "diagnose": "Find out why a model fails: whether it listens, minds option order, or falls with noise.",
    "score": "Score a prediction file or a run folder.",
    "download": "Fetch a benchmark from the Hub into a folder for --data. Repeat the command to resume.",
    "check": "Count the rows that a copy of the data has and can read, or with `judge`, test a judge.",
    "reconstruct": "Rebuild one of MHB's external tasks from its source.",
    "convert": "Write MHB's non-WAV tasks as WAV files.",
    "compare": "Test whether two runs differ.",
    "report": "Write runs as one offline HTML page, or their tables as Markdown, CSV or LaTeX.",
    "table": "Write runs as a paper's table, in LaTeX, Markdown or CSV.",
    "plot": "Draw runs as bars, a radar or curves.",
    "merge": "Join the shards of a run into one run folder.",
    "export": "Write a benchmark as Parquet for stock `datasets`, or a run for a model card or a challenge.",
    "build": "Make a benchmark and training captions from your own recordings, as HPSU was made.",
    "listen": "Write an offline page on which a person answers a benchmark blind, for a human baseline.",
    "serve": "Start the leaderboard app.",
    "space": "Write the leaderboard or a metric as a folder ready to push to a Space.",
}


def main(argv: Sequence[str] | None = None) -> int:
    gc.set_threshold(100_000)  # rows hold no cycles, and scanning them again and again is a fifth of scoring
    if argv is None:
        atexit.register(gc.freeze)  # spares the last scans, of objects that die with the process anyway
    with warnings.catch_warnings():
        warnings.simplefilter("default", EarmarkWarning)
        warnings.showwarning = _show_warning
        try:
            return _dispatch(list(sys.argv[1:] if argv is None else argv))
        except EarmarkError as error:
            tell(f"earmark: {error.message}")
        except BrokenPipeError:  # progress could not be written, so the work was cut short
            return EXIT_INCOMPLETE
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            tell(f"earmark: {place}{error.strerror or error}. Finished work is kept; fix that and repeat the command.")
        except KeyboardInterrupt:
            tell("earmark: interrupted. Finished work is kept; repeat the command to go on.")
            return EXIT_INTERRUPTED
        return EXIT_BAD_INPUT


def _show_warning(message: Any, *details: Any, **more: Any) -> None:
    tell(f"warning: {message}")


def _dispatch(argv: list[str]) -> int:
    if not argv or argv[0] not in COMMANDS:
        parser = argparse.ArgumentParser(
            prog="earmark", description="Evaluate audio LLMs on MMSU, HPSU, HumDial, MHB, MMAU and MMAR."
        )
        parser.add_argument("--version", action="version", version=f"earmark {__version__}")
        commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
        for name, summary in COMMANDS.items():
            commands.add_parser(name, help=summary)
        parser.parse_args(argv)
    name, *rest = argv
    # Naming the benchmark first spares loading the others for their options.
    is_named = rest and (
        rest[0].lower() in BENCHMARKS.built_in or (not rest[0].startswith("-") and rest[0] in BENCHMARKS)
    )
    benchmark = benchmark_class(rest[0]) if is_named else None
    if name == "score" and (official := _official_command(benchmark, rest)):
        return int(official.main(rest))
    command = import_module(f"earmark.cli.{name}")
    parser = argparse.ArgumentParser(prog=f"earmark {name}", description=COMMANDS[name], allow_abbrev=False)
    command.configure(parser, benchmark)
    return int(command.main(**vars(parser.parse_intermixed_args(rest))))


def _official_command(first: type[Benchmark] | None, words: list[str]) -> Any:
    """The module that stands in for a benchmark's own script, if its flag is among the words."""
    named = [first] if first else [benchmark_class(word) for word in words if word.lower() in BENCHMARKS]
    modules = (import_module(declared.official_command) for declared in named if declared.official_command)
    return next((module for module in modules if any(word.partition("=")[0] == module.FLAG for word in words)), None)
