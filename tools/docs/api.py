"""docs/python.md: every public function and class, and the keys of a result."""

from __future__ import annotations

import inspect
import re
from argparse import SUPPRESS, Action, _AppendAction
from collections.abc import Iterator
from typing import Any

import earmark
from earmark.benchmarks.registry import BENCHMARKS
from earmark.cli import COMMANDS
from earmark.errors import Message
from tools.docs import results
from tools.docs.commands import choices_note, choices_of
from tools.docs.markdown import code, example, link, listed, page, prose, table
from tools.docs.options import (
    Tables,
    benchmarks_with_options,
    groups_of,
    help_of,
    own_options,
    own_tables,
    parser_of,
    without_flags,
)
from tools.docs.source import members, paragraphs, signature

_INTRODUCTION = """\
This page lists every public name of the package `earmark`. Each command but `completion` has a function that \
takes the command's options as keywords, checks them in the same way, and raises its warnings as `EarmarkWarning`. \
A keyword that is None counts as not given. \
For `load_dataset` and `evaluate.load`, see [`register`](#earmarkregister) and [Scoring](scoring.md)."""
_FUNCTIONS = {"list": "catalogue"}  # where a command's own name is a word of Python's
_FOR_THE_TERMINAL = ("as_json", "details")
# Parameters that the command lacks, or whose help holds only in the shell.
_PARAMETERS = {
    "BENCH": f"A benchmark's name: {listed(map(code, BENCHMARKS.built_in), 'or')}, or one that a plug-in adds.",
    "model": 'A [model spec](models.md) such as `"openai:NAME"`, a function, or a loaded transformers model.',
    "dataset": "A `Dataset` of the benchmark's rows, to run on in place of its data.",
    "data_dir": "The folder of the benchmark's data.",
    "progress": "Show progress on standard error.",
}


def _in_python(said: str) -> str:
    """Help text with keywords in place of flags."""
    return prose(
        re.sub(r"(?<![`\w-])--[a-z][a-z-]*", lambda flag: code(Message("", flag[0]).in_python().strip()), said)
    )


def _row(action: Action) -> tuple[str, str]:
    if action.required and (own := _PARAMETERS.get(action.dest) or _PARAMETERS.get(str(action.metavar))):
        return code(action.dest), own
    said, choices = help_of(action), choices_of(action)
    notes = [
        _in_python(re.sub(r"; (repeatable|repeat it for \w+)$", "", said)),
        choices_note(said, [*(action.choices or choices)], repr) if len(choices) > 1 else "",
        "Give several as a list." if isinstance(action, _AppendAction) and action.default == SUPPRESS else "",
    ]
    # Help such as "run N rows" needs its placeholder.
    is_named = action.option_strings and action.metavar and re.search(rf"\b{re.escape(str(action.metavar))}\b", said)
    value = "=True" if action.nargs == 0 else f"={action.metavar}" if is_named else ""
    if len(choices) == 1:
        value = f"={choices[0]!r}"
    return code(action.dest + value), " ".join(filter(None, notes))


def _keywords(command: str, function: Any, tables: Tables) -> Iterator[str]:
    parameters, parser = inspect.signature(function).parameters, parser_of(command)
    takes_more = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    groups = []
    for group in groups_of(parser):
        actions = [
            action
            for action in group.actions
            if action.dest in parameters
            or (takes_more and action.option_strings and action.dest not in _FOR_THE_TERMINAL)
        ]
        more = [(code(setting.name), _in_python(setting.help)) for setting in without_flags(parser, group)]
        groups.append((group.title, [*map(_row, actions), *more]))
    known = {key.strip("`").partition("=")[0] for _, rows in groups for key, _ in rows}
    named = [*parameters, *["dataset"] * (function is earmark.run)]  # the one keyword that no setting declares
    lacking = [(code(name), _PARAMETERS[name]) for name in named if name not in known and name in _PARAMETERS]
    groups.insert(0, ("", (groups.pop(0)[1] if groups and not groups[0][0] else []) + lacking))
    if benchmarks := [link(code(each), f"Keywords of {each}") for each in benchmarks_with_options(command)]:
        yield f"Some benchmarks add keywords of their own: {listed(benchmarks)}."
    yield from tables.of(command, groups)


def _function(name: str, command: str | None, tables: Tables) -> Iterator[str]:
    function = getattr(earmark, name)
    yield f"### earmark.{name}"
    yield example("python", signature(f"earmark.{name}", function))
    yield from map(prose, paragraphs(function.__doc__))
    if command:
        yield f"Its command is {link(code(f'earmark {command}'), f'earmark {command}', 'cli.md')}."
        yield from _keywords(command, function, tables)


def _class(name: str) -> Iterator[str]:
    kind = getattr(earmark, name)
    yield f"### earmark.{name}"
    if "__init__" in vars(kind):
        yield example("python", signature(f"earmark.{name}", kind))
    yield from map(prose, paragraphs(kind.__doc__))
    public = {getattr(earmark, each): each for each in earmark.__all__}
    if parent := next((public[base] for base in kind.__mro__[1:] if base in public), None):
        yield f"It is a kind of {link(code(parent), f'earmark.{parent}')}."
        return
    ours = [base for base in reversed(kind.__mro__) if base.__module__.startswith("earmark.")]
    found = {member.name: member for base in ours for member in members(base)}.values()
    if kind is earmark.Benchmark:  # too many to read without the guide's order
        yield "[Extending Earmark](extending.md#every-hook-of-a-benchmark) explains each of its hooks."
    elif described := [member for member in found if member.text and not member.name.startswith("on_")]:  # a Trainer's
        rows = [(code(m.name + (m.form if m.form.startswith("(") else "")), prose(m.text)) for m in described]
        yield table(["Member", "Meaning"], rows)


def _own_keywords() -> Iterator[str]:
    for name in BENCHMARKS.built_in:
        if own_options(name):
            yield f"### Keywords of {name}"
            yield from own_tables(name, "Keyword", _row)


def write() -> str:
    tables = Tables("Keyword", "keywords")
    named = {name: getattr(earmark, name) for name in earmark.__all__}
    commands = {name: command for command in COMMANDS if (name := _FUNCTIONS.get(command, command)) in named}
    classes = [name for name, found in named.items() if isinstance(found, type)]
    errors = [name for name in classes if issubclass(named[name], Exception)]
    return page(
        "# Python reference",
        _INTRODUCTION,
        "## Functions of the commands",
        *(block for name, command in commands.items() for block in _function(name, command, tables)),
        "## Other functions",
        *(block for name in named if name not in (*commands, *classes) for block in _function(name, None, tables)),
        "## Each benchmark's own keywords",
        *_own_keywords(),
        "## Classes",
        *(block for name in classes if name not in errors for block in _class(name)),
        "## Errors and warnings",
        *(block for name in errors for block in _class(name)),
        "## Result keys",
        *results.blocks(),
    )
