"""Flags made from settings. They pass their text on unread, so that the shell and Python are checked alike."""

from __future__ import annotations

from argparse import SUPPRESS, Action, ArgumentError, ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from earmark.benchmarks.base import Benchmark, Stage
from earmark.benchmarks.registry import BENCHMARKS
from earmark.errors import SettingError, warn
from earmark.evaluation.predictions import FileHints
from earmark.evaluation.settings import ScoreSettings
from earmark.loaders.source import Source
from earmark.settings import Setting, settings_of, switch

DATA = "data (from the Hub, unless a folder or the sample is named)"
BREAKDOWNS = "the score's breakdowns, such as by task"


class Last(Action):
    """A later value overrides an earlier one, as scripts expect, but not in silence."""

    def __call__(self, parser: ArgumentParser, namespace: Namespace, value: Any, flag: str | None = None) -> None:
        if getattr(namespace, self.dest, None) not in (None, value):
            self.repeated(flag)
        setattr(namespace, self.dest, value)

    def repeated(self, flag: str | None) -> None:
        warn(f"{flag} is given twice, and only its last value is used.")


class Once(Last):
    def repeated(self, flag: str | None) -> None:
        raise ArgumentError(self, "given twice. A run has one model, so give each its own command and --out.")


def _section(parser: ArgumentParser, title: str) -> Any:
    return next((each for each in parser._action_groups if each.title == title), None) or (
        parser.add_argument_group(title) if title else parser
    )


def _add(section: Any, setting: Setting, can_be_undone: bool = False) -> None:
    how: dict[str, Any] = {"dest": setting.name, "default": SUPPRESS, "help": setting.help.replace("%", "%%")}
    if setting.parse is switch:
        how["action"] = BooleanOptionalAction if can_be_undone else "store_true"
    else:
        choices = "{" + ",".join(setting.choices) + "}" if setting.choices else None
        how.update(action="append" if setting.is_repeated else Last, metavar=setting.metavar or choices)
    with suppress(ArgumentError):  # two benchmarks, or a plug-in and Earmark, may share a flag
        section.add_argument(setting.flag, **how)


def add_settings(parser: ArgumentParser, kind: type, title: str = "") -> None:
    for heading, setting in settings_of(kind, title):
        if setting.has_flag:
            _add(_section(parser, heading), setting)


def hide(parser: ArgumentParser, names: Collection[str]) -> None:
    """For flags that come with a group but that the command refuses. They stay, so that it can say why."""
    for action in parser._actions:
        if action.dest in names:
            action.help = SUPPRESS


def add_benchmark(parser: ArgumentParser) -> None:
    about = f"the benchmark: {', '.join(BENCHMARKS.built_in)}; put it before --help to see only its own options"
    parser.add_argument("benchmark", metavar="BENCH", help=about)


def add_json(parser: ArgumentParser, details: str = "") -> None:
    """`details` names what the command prints only on request. The JSON always holds it."""
    either = parser.add_mutually_exclusive_group()
    if details:
        either.add_argument("--details", action="store_true", help=f"also print {details}")
    either.add_argument("--json", dest="as_json", action="store_true", help="print one JSON object and nothing else")


def refuse_details_of_dry_run(details: bool, settings: Mapping[str, Any]) -> None:
    if details and settings.get("dry_run"):
        raise SettingError("--dry-run scores nothing, so --details has nothing to show.", remedy="Leave one out.")


def add_data(parser: ArgumentParser) -> None:
    add_settings(parser, Source, DATA)
    _add(_section(parser, DATA), Setting("a config of the benchmark", metavar="NAME", name="config"))


def add_own(parser: ArgumentParser, benchmark: type[Benchmark] | None, *stages: Stage) -> None:
    """The options of the benchmark, or of every one if the command does not open with its name."""
    for declared in [benchmark] if benchmark else BENCHMARKS.loadable().values():
        for option in declared.options:
            if option.stage in stages:
                is_remembered = option.stage == "score" and option.is_kept
                _add(_section(parser, f"options of {declared.name}"), option.setting, can_be_undone=is_remembered)


def add_scoring(parser: ArgumentParser, benchmark: type[Benchmark] | None) -> None:
    """Everything that decides how predictions are scored."""
    add_data(parser)
    add_settings(parser, FileHints, "prediction files")
    add_settings(parser, ScoreSettings, "scoring")
    add_own(parser, benchmark, "data", "score")


def add_runs(parser: ArgumentParser) -> None:
    """For commands that take runs of any benchmark."""
    parser.add_argument("--benchmark", metavar="BENCH", help="the benchmark, if a file's columns do not show it")
    add_scoring(parser, None)
