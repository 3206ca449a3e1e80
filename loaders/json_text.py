"""Parsing JSON, with errors that name the line."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from earmark.errors import InputError
from earmark.loaders.text import decode_text, read_bytes

_DECODER = json.JSONDecoder(strict=False)
_VALUE_START = re.compile(r"[^\s\ufeff]")


def read_json(path: Path) -> Any:
    return parse_json(read_bytes(path), path)


def parse_json(content: bytes, name: object) -> Any:
    values = [value for _, value in json_values(content, name)]
    if len(values) != 1:
        raise InputError(f"{name} holds {len(values)} JSON documents where one is expected.")
    return values[0]


def json_values(content: bytes, name: object) -> Iterator[tuple[int, Any]]:
    """Each top-level value with its line, so one reader serves JSON and JSON Lines."""
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:  # JSON should be Unicode, but on Windows a script writes the machine's code page
        text = decode_text(content, name)
    line, start, end = 1, 0, 0
    while found := _VALUE_START.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            # In JSON Lines, the parser only notices a cut line on the line after it.
            at = line if text.startswith('{"', start) else getattr(error, "lineno", line)
            raise InputError(
                f"{name}, line {at}: not valid JSON ({getattr(error, 'msg', error)}).",
                remedy="Repair that line, or remove it if the file was cut short.",
            ) from None
        yield line, value
