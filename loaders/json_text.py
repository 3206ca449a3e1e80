"""Parsing JSON, with errors that name the line."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from earmark.errors import InputError
from earmark.loaders.text import decode_text, read_bytes
from earmark.support.limits import MAX_JSON_DEPTH

_DECODER = json.JSONDecoder(strict=False)
_WHITESPACE = re.compile(r"[\s\ufeff]*")


def read_json(path: Path) -> Any:
    """One JSON document, in any encoding that `decode_text` knows."""
    return parse_json(read_bytes(path), path)


def parse_json(content: bytes, name: object) -> Any:
    values = [value for _, value in json_values(decode_text(content, name), name)]
    if len(values) != 1:
        raise InputError(f"{name} holds {len(values)} JSON documents where one is expected.")
    return values[0]


def json_values(text: str, name: object, line: int = 1) -> Iterator[tuple[int, Any]]:
    """Each top-level value with its line, so one reader serves JSON and JSON Lines."""
    position = counted = 0
    while (position := _WHITESPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", counted, position)
        counted = position
        try:
            value, position = _DECODER.raw_decode(text, position)
            brackets = text.count("[", counted, position) + text.count("{", counted, position)
            too_deep = brackets > MAX_JSON_DEPTH and _is_too_deep(value)
        except RecursionError:
            too_deep = True
        except ValueError as error:
            # In JSON Lines, the parser only notices a cut line on the line after it.
            one_per_line = text.startswith('{"', counted) or "\n" not in text.rstrip()
            at = line if one_per_line else getattr(error, "lineno", line)
            raise InputError(
                f"{name}, line {at}: not valid JSON ({getattr(error, 'msg', error)}).",
                remedy="Repair that line, or remove it if the file was cut short.",
            ) from None
        if too_deep:
            raise InputError(f"{name}, line {line}: JSON is nested deeper than the limit, {MAX_JSON_DEPTH}.")
        yield line, value


def _is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, (dict, list)) else []
    for _ in range(MAX_JSON_DEPTH):
        level = [
            inner
            for outer in level
            for inner in (outer.values() if isinstance(outer, dict) else outer)
            if isinstance(inner, (dict, list))
        ]
    return bool(level)
