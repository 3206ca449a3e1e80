"""docs/cli.md: every command and option."""

from __future__ import annotations

import re
from argparse import SUPPRESS, Action, _AppendAction
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from typing import Any

from earmark.benchmarks.registry import BENCHMARKS
from earmark.cli import COMMANDS, GROUPS, output
from tools.docs import environment
from tools.docs.markdown import code, example, link, listed, page, prose, table
from tools.docs.options import Tables, benchmarks_with_options, groups_of, help_of, own_options, own_tables, parser_of

_INTRODUCTION = """\
This page lists every command and option. `earmark COMMAND --help` prints the same for one command, and \
`earmark --version` prints the version. An option that takes no value is off unless you give it. The same work can be \
done [from Python](python.md), and the [glossary](glossary.md) defines the terms."""
_STATUSES = {
    0: "The command finished. There may still be warnings.",
    output.EXIT_BAD_INPUT: "A file or an option could not be used, or a check did not pass. The message says why.",
    output.EXIT_INCOMPLETE: "Some rows failed or were not reached. Repeat the command to finish them.",
    output.EXIT_INTERRUPTED: "You pressed Ctrl-C. Finished work is kept.",
}


def _spelling(action: Action) -> str:
    choices = choices_of(action)
    named = "" if str(action.metavar).startswith("{") else action.metavar
    value = (
        choices[0] if len(choices) == 1 else str(named or ("VALUE" if action.option_strings else action.dest.upper()))
    )
    if not action.option_strings:
        return {"+": f"{value}...", "*": f"[{value}...]", "?": f"[{value}]"}.get(str(action.nargs), value)
    return action.option_strings[0] if action.nargs == 0 else f"{action.option_strings[0]} {value}"


def choices_of(action: Action) -> list[str]:
    """Flags made from settings show their choices in the metavar, as the setting checks them."""
    shown = str(action.metavar or "")
    return shown.strip("{}").split(",") if shown.startswith("{") else list(map(str, action.choices or ()))


def choices_note(said: str, choices: Sequence[object], spelled: Callable[[Any], str] = str) -> str:
    """A sentence that lists the choices, unless the help has named them all."""
    if all(re.search(rf"\b{re.escape(str(choice))}\b", said) for choice in choices):
        return ""
    return f"Give {listed((code(spelled(choice)) for choice in choices), 'or')}."


def _row(action: Action) -> tuple[str, str]:
    said, choices = help_of(action), choices_of(action)
    has_default = isinstance(action.default, (int, float, str)) and action.nargs != 0 and action.option_strings
    notes = [
        prose(said),
        choices_note(said, choices) if len(choices) > 1 else "",
        f"The default is `{action.default}`."
        if has_default and action.default != SUPPRESS and "default" not in said
        else "",
        "It can be repeated." if isinstance(action, _AppendAction) and "repeat" not in said else "",
        *(f"`{flag}` undoes it." for flag in action.option_strings[1:] if flag.startswith("--no-")),
    ]
    return code(_spelling(action)), " ".join(filter(None, notes))


def _command(name: str, tables: Tables) -> Iterator[str]:
    command, parser = COMMANDS[name], parser_of(name)
    yield f"### earmark {name}"
    yield prose(command.description)
    yield f"```text\n{parser.usage}\n```"
    yield example("bash", "\n".join(f"# {does}\n{line}" for does, line in command.examples.items()))
    if benchmarks := [link(code(each), f"Options of {each}") for each in benchmarks_with_options(name)]:
        yield f"Some benchmarks add options of their own: {listed(benchmarks)}."
    yield from tables.of(name, [(group.title, list(map(_row, group.actions))) for group in groups_of(parser)])


def _benchmark(name: str) -> Iterator[str]:
    declared = BENCHMARKS[name]
    yield f"### Options of {name}"
    first, *others = map(code, declared.configs)
    if others:
        yield f"`--config` is {listed([f'{first} (the default)', *others], 'or')}."
    yield from own_tables(name, "Option", _row)
    if declared.official_command:
        official = import_module(declared.official_command)
        yield (
            f"Given `{official.FLAG}`, `earmark score {name}` stands in for the authors' own script, "
            "and takes these options in place of its usual ones."
        )
        actions = [action for group in groups_of(official._parser()) for action in group.actions]
        yield table(["Option", "Meaning"], [_row(action) for action in actions if action.option_strings])


def write() -> str:
    tables = Tables("Option", "options")
    by_group = {group: [name for name in COMMANDS if COMMANDS[name].group == group] for group in GROUPS}
    names = [name for members in by_group.values() for name in members]
    blocks = [
        table(["Command", "What it does"], [(link(code(n), f"earmark {n}"), COMMANDS[n].summary) for n in names]),
    ]
    for group, members in by_group.items():
        blocks += [f"## {group}", *(block for name in members for block in _command(name, tables))]
    return page(
        "# Command reference",
        _INTRODUCTION,
        *blocks,
        "## Each benchmark's own options",
        *(block for name in BENCHMARKS.built_in if own_options(name) for block in _benchmark(name)),
        "## Exit status",
        table(["Status", "Meaning"], [(str(status), meaning) for status, meaning in _STATUSES.items()]),
        "## Environment variables",
        table(["Variable", "Meaning"], environment.rows()),
    )
