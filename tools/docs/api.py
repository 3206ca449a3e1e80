"""docs/python.md: every public function and class, and the keys of a result."""

from __future__ import annotations

from collections.abc import Iterator

import earmark
from earmark.cli import COMMANDS
from earmark.runs.spec import RunSpec
from earmark.settings import settings_of
from tools.docs import results
from tools.docs.markdown import code, example, link, page, prose, table
from tools.docs.source import members, paragraphs, signature

_INTRODUCTION = """\
This page lists every public name of the package `earmark`. Each command but `completion` has a function, which \
checks its settings as the command does and raises its warnings as `EarmarkWarning`. For `load_dataset` and \
`evaluate.load`, see [`register`](#earmarkregister).

A function's keywords are its [command's options](cli.md) with underscores: `--max-calls 5` is `max_calls=5`, \
`--sample` is `sample=True`, and an option that can be repeated takes a list. The one exception is `--data`, which is \
`data_dir`. A keyword that is None counts as not given. These keywords have no option:"""


def _function(name: str) -> Iterator[str]:
    function, command = getattr(earmark, name), "list" if name == "catalogue" else name
    yield f"### earmark.{name}"
    yield example("python", signature(f"earmark.{name}", function))
    yield from map(prose, paragraphs(function.__doc__))
    if command in COMMANDS:
        yield f"Its command is {link(code(f'earmark {command}'), f'earmark {command}', 'cli.md')}."


def _class(name: str) -> Iterator[str]:
    kind = getattr(earmark, name)
    yield f"### earmark.{name}"
    if "__init__" in vars(kind):
        yield example("python", signature(f"earmark.{name}", kind))
    yield from map(prose, paragraphs(kind.__doc__))
    if described := [(code(member), prose(text)) for member, text in members(kind) if text]:
        yield table(["Member", "Meaning"], described)


def write() -> str:
    classes = [name for name in earmark.__all__ if isinstance(getattr(earmark, name), type)]
    errors = [name for name in classes if issubclass(getattr(earmark, name), Exception)]
    flagless = {code(each.name): prose(each.help) for _, each in settings_of(RunSpec) if not each.has_flag}
    return page(
        "# Python reference",
        _INTRODUCTION,
        table(["Keyword", "Meaning"], flagless.items()),
        "## Functions",
        *(block for name in earmark.__all__ if name not in classes for block in _function(name)),
        "## Classes",
        *(block for name in classes if name not in errors for block in _class(name)),
        "## Errors and warnings",
        *(block for name in errors for block in _class(name)),
        "## Result keys",
        *results.blocks(),
    )
