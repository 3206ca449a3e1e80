"""Signatures, docstrings and comments, as the source spells them."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

_WIDTH = 88


def _parameters(function: Any) -> Iterator[str]:
    """Names and plain defaults. The docstring says what each one takes."""
    for parameter in inspect.signature(function).parameters.values():
        is_plain = parameter.default is parameter.empty or isinstance(parameter.default, (str, int, float, type(None)))
        if parameter.name not in ("self", "cls"):
            yield str(parameter.replace(annotation=parameter.empty)) if is_plain else f"{parameter.name}=..."


def signature(name: str, function: Any) -> str:
    parameters = [each.replace("'", '"') for each in _parameters(function)]  # as ruff would format them
    line = f"{name}({', '.join(parameters)})"
    return line if len(line) <= _WIDTH else f"{name}(\n" + "".join(f"    {each},\n" for each in parameters) + ")"


def paragraphs(docstring: str | None) -> list[str]:
    return inspect.cleandoc(docstring or "").split("\n\n")


def members(kind: type) -> Iterator[tuple[str, str]]:
    """The public attributes and methods that a class itself declares, each with its comment or docstring."""
    lines, _ = inspect.getsourcelines(kind)
    for node in ast.parse("".join(lines)).body[0].body:  # type: ignore[attr-defined]
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
            found = getattr(kind, node.name)
            form = f"({', '.join(_parameters(found))})" if callable(found) else ""
            yield node.name + form, " ".join(paragraphs(ast.get_docstring(node)))
        elif isinstance(node, ast.AnnAssign):
            before = (line.strip() for line in reversed(lines[: node.lineno - 1]))
            above = [line[2:] for line in takewhile(lambda line: line.startswith("# "), before)]
            yield ast.unparse(node.target), " ".join(reversed(above)) or lines[node.lineno - 1].partition("  # ")[2]
