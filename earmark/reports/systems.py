"""The systems behind a table's rows: what they are called, and what they can be told."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from earmark.benchmarks.base import Evaluation
from earmark.errors import EarmarkError, SettingError, name_some
from earmark.models.registry import back_end
from earmark.core.display import shown_name


def model_of(run: Evaluation) -> str:
    return str(run.result.get("model") or "").removesuffix(" (no audio)")


def without(name: str, part: str) -> str:
    """A name less one of the changes that it lists in brackets."""
    part = re.escape(part)
    return re.sub(rf" \({part}\)|(?<=\(){part}, |, {part}(?=[,)])", "", name)


def decodes(run: Evaluation) -> bool:
    """Whether decoding settings are known and mean something, as they do not for a model that guesses."""
    if run.result["setup"]["prompt"] is None:
        return False
    try:
        return "generation" in back_end(model_of(run))[0].takes
    except EarmarkError:  # a Python object, or a back end that is not installed here
        return True


def new_names(value: Any) -> tuple[tuple[str, str], ...]:
    """From `OLD=NEW`, a list of those, or a mapping."""
    listed = [value] if isinstance(value, str) else value
    if isinstance(listed, Mapping):
        listed = list(listed.items())
    if isinstance(listed, (list, tuple)):
        pairs = [each.rpartition("=")[::2] if isinstance(each, str) else each for each in listed]
        if all(
            isinstance(p, tuple) and [isinstance(n, str) and bool(n.strip()) for n in p] == [True] * 2 for p in pairs
        ):
            return tuple((old.strip(), new.strip()) for old, new in pairs)
    raise ValueError("a row's name and its new one, as OLD=NEW")


def renamed(evaluations: Sequence[Evaluation], names: Sequence[tuple[str, str]]) -> list[Evaluation]:
    """What a name adds in brackets stays, so a changed setup cannot be named away."""
    found, unused = [], dict.fromkeys(names)
    for run in evaluations:
        fitting = [pair for pair in names if f"{run.name} (".startswith((f"{pair[0]} (", f"{pair[0]} ["))]
        if not fitting:
            found.append(run)
            continue
        old, new = max(fitting, key=lambda pair: len(pair[0]))
        unused.pop((old, new), None)
        result = {**run.result, "name": new + run.name.removeprefix(old)}
        found.append(replace(run, name=shown_name(result), result=result))
    if unused:
        known = name_some(dict.fromkeys(run.name for run in evaluations), 40)
        raise SettingError(f"--rename finds no row for {name_some(map('='.join, unused))}. The rows are: {known}.")
    return found
