"""Signatures, docstrings and comments, as the source spells them."""

from __future__ import annotations

import ast
import inspect
import io
import tokenize
from collections.abc import Iterator
from textwrap import dedent
from typing import Any, NamedTuple

_WIDTH = 88


class Member(NamedTuple):
    name: str
    form: str  # a method's parameters, or an attribute's default
    text: str  # its docstring or comment


def _parameters(function: Any, has_types: bool) -> Iterator[str]:
    is_starred = False
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and not is_starred:
            yield "*"
        is_starred |= parameter.kind in (parameter.KEYWORD_ONLY, parameter.VAR_POSITIONAL)
        stars = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(parameter.kind, "")
        hint = f": {parameter.annotation}" if has_types and parameter.annotation is not parameter.empty else ""
        value = parameter.default.__name__ if isinstance(parameter.default, type) else repr(parameter.default)
        default = "" if parameter.default is parameter.empty else f"{' = ' if hint else '='}{value}"
        if parameter.name not in ("self", "cls"):
            yield stars + parameter.name + hint + default.replace("<factory>", "...")


def signature(name: str, function: Any) -> str:
    parameters = list(_parameters(function, has_types=True))
    returns = "" if isinstance(function, type) else f" -> {inspect.signature(function).return_annotation}"
    line = f"{name}({', '.join(parameters)}){returns}"
    return line if len(line) <= _WIDTH else f"{name}(\n" + "".join(f"    {p},\n" for p in parameters) + f"){returns}"


def paragraphs(docstring: str | None) -> list[str]:
    return inspect.cleandoc(docstring or "").split("\n\n")


def members(kind: type) -> Iterator[Member]:
    """The public attributes and methods that a class itself declares."""
    source = dedent(inspect.getsource(kind))
    lines = source.splitlines()
    tokens = tokenize.generate_tokens(io.StringIO(source).readline)
    comments = {token.start[0]: token.string.lstrip("# ") for token in tokens if token.type == tokenize.COMMENT}
    for node in ast.parse(source).body[0].body:  # type: ignore[attr-defined]
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
            found = getattr(kind, node.name)
            form = "" if isinstance(found, property) else f"({', '.join(_parameters(found, has_types=False))})"
            yield Member(node.name, form, " ".join(paragraphs(ast.get_docstring(node))))
        elif isinstance(node, (ast.AnnAssign, ast.Assign)):
            name = ast.unparse(node.target if isinstance(node, ast.AnnAssign) else node.targets[0])
            first = node.lineno
            while lines[first - 2].lstrip().startswith("#"):
                first -= 1
            said = [comments[line] for line in range(first, node.lineno + 1) if line in comments]
            if not name.startswith("_"):
                yield Member(name, f" = {ast.unparse(node.value)}" if node.value else "", " ".join(said))
