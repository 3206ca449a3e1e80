"""The `earmark` command. Each subcommand is a module with `configure` and `main`, imported when used."""

from __future__ import annotations

import atexit
import gc
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from earmark.benchmarks.base import Benchmark
from earmark.benchmarks.registry import BENCHMARKS, benchmark_class
from earmark.cli.commands import COMMANDS, GROUPS
from earmark.cli.output import EXIT_BAD_INPUT, EXIT_INCOMPLETE, EXIT_INTERRUPTED, say, tell
from earmark.cli.parsing import named_benchmark, overview, parser_for, suggestion
from earmark.errors import EarmarkError, EarmarkWarning, InputError
from earmark.version import __version__

__all__ = ["COMMANDS", "GROUPS", "main", "parser_for"]


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None and "_ARGCOMPLETE" in os.environ:  # the shell asks what Tab should offer
        from earmark.cli.completers import complete

        complete()
    gc.set_threshold(100_000)  # rows hold no cycles, and scanning them again and again is a fifth of scoring
    if argv is None:
        atexit.register(gc.freeze)  # spares the last scans, of objects that die with the process anyway
    with warnings.catch_warnings():
        warnings.simplefilter("default", EarmarkWarning)
        warnings.showwarning = _show_warning
        try:
            return _dispatch([*(sys.argv[1:] if argv is None else argv)])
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
    if argv and argv[0] in ("help", "-h", "--help"):
        argv = [*argv[1:], "--help"] if argv[1:] and argv[1] not in ("help", "-h", "--help") else []
    if not argv or argv[0] == "--version":
        say(f"earmark {__version__}" if argv else overview())
        return 0
    name, *rest = argv
    if name not in COMMANDS:
        raise _no_such_command(name)
    # Naming the benchmark first spares loading the others for their options.
    benchmark = named_benchmark(rest[0]) if rest else None
    if name == "score" and (official := _official_command(benchmark, rest)):
        return int(official.main(rest))
    given = parser_for(name, benchmark).read(rest)
    return int(import_module(f"earmark.cli.{name}").main(**vars(given)))


def _no_such_command(word: str) -> InputError:
    if word.lower() in BENCHMARKS:
        return InputError(f"{word} is a benchmark, not a command.", remedy=f"See `earmark run {word} --help`.")
    near = suggestion(word, [*COMMANDS, "help", "--help", "--version"])
    return InputError(f"No command is called {word!r}.", remedy=f"{near} `earmark --help` lists them all.".lstrip())


def _official_command(first: type[Benchmark] | None, words: list[str]) -> Any:
    """The module that stands in for a benchmark's own script, if its flag is among the words."""
    named = [first] if first else [benchmark_class(word) for word in words if word.lower() in BENCHMARKS]
    modules = (import_module(declared.official_command) for declared in named if declared.official_command)
    return next((module for module in modules if any(word.partition("=")[0] == module.FLAG for word in words)), None)
