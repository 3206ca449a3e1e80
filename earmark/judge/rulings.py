"""A judge's words to a checked ruling. Anything else is a failed call, never a guess."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from earmark.errors import CallError

Fields = Mapping[str, Sequence[str | int]]
Ruling = dict[str, Any]

_FLAT_OBJECT = re.compile(r"\{[^{}]*\}")


def describe_fields(fields: Fields) -> str:
    """Appended to every prompt, for servers that have no structured output or ignore it."""
    lines = (
        f'"{key}": one of {", ".join(json.dumps(v, ensure_ascii=False) for v in values)}'
        for key, values in fields.items()
    )
    return "Write one JSON object and nothing else. Its keys are:\n" + "\n".join(lines)


def parse_ruling(text: str | None, fields: Fields) -> Ruling:
    said = (text or "").rpartition("</think>")[2].strip()
    candidates = [_loads(said), *(_loads(found) for found in _FLAT_OBJECT.findall(said))]
    if len(fields) == 1:
        candidates.append(dict.fromkeys(fields, said.strip("\"'`*. ")))
    rulings = [ruling for candidate in candidates if (ruling := _checked(candidate, fields))]
    if not rulings or any(ruling != rulings[0] for ruling in rulings):
        raise CallError(f"malformed verdict: {' '.join(said.split())[:200]!r}")
    return rulings[0]


def _loads(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None


def _checked(candidate: Any, fields: Fields) -> Ruling | None:
    if not isinstance(candidate, dict):
        return None
    given, ruling = {key.casefold(): value for key, value in candidate.items()}, {}
    for key, allowed in fields.items():
        value = given.get(key.casefold())
        if isinstance(value, list) and len(value) == 1:
            value = value[0]
        spelled = str(value).strip().casefold().removesuffix(".0")
        matches = [option for option in allowed if str(option).casefold() == spelled]
        if value is None or not matches:
            return None
        ruling[key] = matches[0]
    if isinstance(given.get("explanation"), str):
        ruling["explanation"] = given["explanation"][:2000]
    return ruling
