"""The commands' options, read from their parsers, and the settings that only Python can give."""

from __future__ import annotations

import sys
from argparse import SUPPRESS, Action, ArgumentParser
from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields, is_dataclass, replace
from functools import cache
from typing import NamedTuple

from earmark.benchmarks.registry import BENCHMARKS
from earmark.cli import COMMANDS, parser_for
from earmark.settings import Setting
from tools.docs.markdown import code, link, listed, prose, table

_OWN = "options of "  # opens the title of a benchmark's options


class Group(NamedTuple):
    title: str  # empty for a command's first, untitled options
    actions: list[Action]


@cache
def parser_of(command: str) -> ArgumentParser:
    return parser_for(command)


def help_of(action: Action) -> str:
    return (action.help or "") % vars(action)


def groups_of(parser: ArgumentParser) -> list[Group]:
    """What `--help` shows, without the benchmarks' own options."""
    untitled = (parser._positionals, parser._optionals)
    found: dict[str, list[Action]] = {}
    for group in parser._action_groups:
        shown = [action for action in group._group_actions if action.help != SUPPRESS and action.dest != "help"]
        if shown and not str(group.title).startswith(_OWN):
            found.setdefault("" if group in untitled else str(group.title), []).extend(shown)
    return [Group(*item) for item in found.items()]


@cache
def own_options(benchmark: str) -> dict[str, tuple[Action, list[str]]]:
    """By keyword, each option of a benchmark with the commands that take it."""
    found: dict[str, tuple[Action, list[str]]] = {}
    for command in COMMANDS:
        for group in parser_for(command, BENCHMARKS[benchmark])._action_groups:
            for action in group._group_actions if group.title == _OWN + benchmark else ():
                known, commands = found.get(action.dest, (action, []))
                fullest = max(known, action, key=lambda each: len(each.option_strings))
                found[action.dest] = fullest, [*commands, command]
    return found


def own_tables(benchmark: str, column: str, row: Callable[[Action], tuple[str, str]]) -> Iterator[str]:
    """A benchmark's options, in a table for each set of commands that take them."""
    by_commands: dict[str, list[Action]] = {}
    for action, commands in own_options(benchmark).values():
        by_commands.setdefault(listed(map(code, commands)), []).append(action)
    for commands_listed, actions in by_commands.items():
        yield f"For {commands_listed}:"
        yield table([column, "Meaning"], map(row, actions))


def benchmarks_with_options(command: str) -> list[str]:
    return [
        name for name in BENCHMARKS.built_in if any(command in commands for _, commands in own_options(name).values())
    ]


@cache
def _settings_classes() -> list[list[Setting]]:
    """The settings of each dataclass that a command's module imports, with the largest class last."""
    for command in COMMANDS:
        parser_of(command)
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("earmark.")]
    kinds = {kind for module in modules for kind in vars(module).values() if isinstance(kind, type)}
    return [
        [replace(each.metadata["setting"], name=each.name) for each in fields(kind) if "setting" in each.metadata]
        for kind in sorted(filter(is_dataclass, kinds), key=lambda kind: (len(fields(kind)), kind.__name__))
    ]


def without_flags(parser: ArgumentParser, group: Group) -> list[Setting]:
    """The settings that have no flag, from each class whose other settings make up part of this group."""
    everywhere, here = ({action.dest for action in actions} for actions in (parser._actions, group.actions))
    beside = {}  # a setting that two classes declare is listed once
    for settings in _settings_classes():
        flagged = [setting.name for setting in settings if setting.has_flag]
        if flagged and everywhere.issuperset(flagged):
            beside |= {setting.name: (setting, flagged[0]) for setting in settings if not setting.has_flag}
    return [setting for setting, neighbour in beside.values() if neighbour in here]


class Tables:
    """Writes each table of options once. A later command that has the same one links to it."""

    def __init__(self, column: str, noun: str) -> None:
        self.column, self.noun = column, noun
        self.headings: dict[str, str] = {}

    def of(self, owner: str, groups: Sequence[tuple[str, list[tuple[str, str]]]]) -> list[str]:
        """`groups` are titles with their rows."""
        first, titled, shared = [], [], []
        for title, rows in groups:
            name, _, aside = title.replace(", which", " (it").rstrip(")").partition(" (")
            text = table([self.column, "Meaning"], rows)
            if not title:
                first += [text] if rows else []
            elif text in self.headings:
                shared.append(link(name, self.headings[text]))
            elif rows:
                self.headings[text] = f"{owner}: {name.replace('`', '')}"
                titled += [f"#### {self.headings[text]}", prose(aside), text]
        return [*first, *([f"It also takes the {self.noun} for {listed(shared)}."] if shared else []), *titled]
