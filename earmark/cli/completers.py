"""What Tab offers. The shell's script starts `earmark` with the line typed so far, and argcomplete reads it."""

from __future__ import annotations

import os
from argparse import Action, ArgumentParser
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from argcomplete.completers import DirectoriesCompleter, FilesCompleter
from argcomplete.finders import CompletionFinder
from argcomplete.lexers import split_line

from earmark.benchmarks.base import Benchmark
from earmark.benchmarks.registry import BENCHMARKS
from earmark.cli.commands import COMMANDS
from earmark.cli.parsing import named_benchmark, parser_for, summary_of
from earmark.errors import EarmarkError

Offers = Iterable[str] | Mapping[str, str]  # a mapping's values describe its keys, in zsh and fish


def complete() -> None:
    """Answer the shell, and end the process."""
    typed = split_line(os.environ["COMP_LINE"], int(os.environ["COMP_POINT"]))[3]
    words = typed[int(os.environ["_ARGCOMPLETE"]) :]
    CompletionFinder()(_parser(words), always_complete_options=False)


def _parser(words: list[str]) -> ArgumentParser:
    """Only the command that is named gets its parser built, as each one imports its own code."""
    parser = ArgumentParser("earmark")
    if words and words[0] in COMMANDS:
        benchmark = _benchmark_among(words[1:])
        own = parser_for(words[0], benchmark)
        for action in own._actions:
            action.completer = partial(_offer, _offers_for(action, words[0], benchmark))  # type: ignore[attr-defined]
        parser.add_subparsers().add_parser(words[0], parents=[own], add_help=False)
        return parser
    summaries = {name: command.summary for name, command in COMMANDS.items()}
    if words[:1] == ["help"]:
        parser.add_argument("help_word")
    else:
        parser.add_argument("--version", action="store_true", help="show Earmark's version")
        summaries["help"] = "Show a command's options and examples."
    parser.add_argument("command").completer = lambda **_: summaries  # type: ignore[attr-defined]
    if words[:1] == ["help"]:
        parser.add_argument("benchmark").completer = lambda **_: BENCHMARKS.names  # type: ignore[attr-defined]
    return parser


def _offer(offers: Callable[[str], Offers], prefix: str, **_: Any) -> Offers:
    return offers(prefix)


def _benchmark_among(words: list[str]) -> type[Benchmark] | None:
    """The benchmark may follow other options, or be the value of --benchmark."""
    try:
        return next(filter(None, (named_benchmark(word.removeprefix("--benchmark=")) for word in words)), None)
    except EarmarkError:  # a broken plug-in says so when it is run
        return None


def _offers_for(action: Action, command: str, benchmark: type[Benchmark] | None) -> Callable[[str], Offers]:
    """Go by the placeholder that `--help` shows for the value, so that a new flag completes with no more code."""
    placeholder = str(action.metavar or "")
    if action.choices or placeholder.startswith("{"):
        return lambda _: map(str, action.choices or placeholder.strip("{}").split(","))
    by_name: dict[str, Callable[[str], Offers]] = {
        "benchmark": lambda _: [*BENCHMARKS.names, *["judge"] * (command == "check")],
        "what": lambda _: [*_sections(), *BENCHMARKS.names],
        "config": lambda _: _configs(benchmark),
        "perturb": lambda _: _perturbations(),
    }
    if action.dest in by_name:
        return by_name[action.dest]
    if action.dest == "asr" or action.dest.rpartition("_")[2] == "model":
        return lambda _: _models(action.dest)
    if placeholder in ("DIR", "MHB_ROOT", "SHARD") and action.dest != "data_dir":  # that may also be a table's file
        return lambda prefix: DirectoriesCompleter()(prefix=prefix)
    if not action.option_strings or placeholder in ("", "DIR", "MHB_ROOT", "FILE", "SHEET", "REPO"):
        return lambda prefix: FilesCompleter()(prefix=prefix)
    return lambda _: ()


def _sections() -> Iterable[str]:
    from earmark.cli.catalogue import SECTIONS

    return SECTIONS


def _configs(benchmark: type[Benchmark] | None) -> Offers:
    return [
        config for kind in ([benchmark] if benchmark else BENCHMARKS.loadable().values()) for config in kind.configs
    ]


def _prefixes(kinds: Mapping[str, Any]) -> Offers:
    """A spec as far as its colon, after which no space is added."""
    return {name + ":" * (":" in kind.form or not kind.form): summary_of(kind) for name, kind in kinds.items()}


def _models(setting: str) -> Offers:
    from earmark.models.registry import BACK_ENDS

    role = next((role for role in ("asr", "judge", "vision") if role in setting), None)
    return _prefixes({name: kind for name, kind in BACK_ENDS.loadable().items() if not role or role in kind.roles})


def _perturbations() -> Offers:
    from earmark.perturbations import PERTURBATIONS

    return _prefixes(PERTURBATIONS.loadable())
