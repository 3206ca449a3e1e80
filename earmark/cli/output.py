"""What the commands print, and the status they end with."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, redirect_stdout
from typing import Any
from unicodedata import east_asian_width

from earmark.benchmarks.base import Benchmark
from earmark.results import Figures
from earmark.views import Table, cell_label, headline

EXIT_BAD_INPUT = 2
EXIT_INCOMPLETE = 3
EXIT_INTERRUPTED = 130

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def _inert(text: str, stream: Any) -> str:
    """Text from files and models must not steer the terminal, or fail to print in its encoding."""
    encoding = getattr(stream, "encoding", None) or "utf-8"
    return _CONTROL.sub("?", text).encode(encoding, "replace").decode(encoding)


def say(text: str = "") -> None:
    """If the reader, such as `head`, has had enough, the command still ends with its warnings and true status."""
    try:
        print(_inert(text, sys.stdout), flush=True)
    except BrokenPipeError:
        stop_printing()


def stop_printing(stream: Any = None) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), (stream or sys.stdout).fileno())


def tell(text: str) -> None:
    """A message for the person, kept out of the output."""
    try:
        print(_inert(text, sys.stderr), file=sys.stderr, flush=True)
    except BrokenPipeError:
        stop_printing(sys.stderr)


def output_reserved() -> AbstractContextManager[Any]:
    """Send whatever users' functions and libraries print to standard error."""
    return redirect_stdout(sys.stderr)


def page_width() -> int:
    from shutil import get_terminal_size

    return min(max(get_terminal_size().columns, 60), 110) - 2


def wrapped(text: str, indent: str = "", first: str | None = None, width: int | None = None) -> str:
    """A paragraph that fits the window, with flags and paths kept whole."""
    from textwrap import fill

    return fill(
        text, width or page_width(), initial_indent=indent if first is None else first, subsequent_indent=indent,
        break_long_words=False, break_on_hyphens=False,
    )  # fmt: skip


def print_json(value: Any) -> None:
    say(json.dumps(value, indent=2, allow_nan=False))


def _width(text: str) -> int:
    return len(text) + (0 if text.isascii() else sum(east_asian_width(char) in "WF" for char in text))


def print_tables(tables: Iterable[Table]) -> None:
    """Plain columns. Drawing them with rich would add a quarter to the time of `earmark score`."""
    for table in tables:
        lines = [table.columns, *([" ".join(cell_label(cell).split()) for cell in row] for row in table.rows)]
        widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        is_text = table.text_columns()
        say("" if table.title == table.columns[0] else f"\n{table.title}")
        for line in lines:
            gaps = (" " * (width - _width(cell)) for cell, width in zip(line, widths, strict=True))
            cells = (cell + gap if left else gap + cell for cell, gap, left in zip(line, gaps, is_text, strict=True))
            say("  ".join(cells).rstrip())
        if table.note:
            say(table.note)


def print_costs(costs: Mapping[str, Any]) -> None:
    """A dry run of several runs."""
    keys = ("rows", "reused", "calls", "audio_hours", "estimated_tokens")
    rows = [[run["run"], *(run[key] for key in keys)] for run in (*costs["runs"], {**costs, "run": "All"})]
    columns = ["Run", "Rows", "Done already", "Calls left", "Hours of audio", "Tokens in (about)"]
    print_tables([Table("Run", columns, rows, "Nothing was sent.")])


def finish(result: Mapping[str, Any]) -> int:
    """Print the warnings last, where they are seen, and give the exit status."""
    for warning in result["warnings"]:
        tell(f"warning: {warning}")
    return EXIT_INCOMPLETE if result.get("failed") else 0


def print_details(tables: Iterable[Table], is_asked: bool, what: str) -> None:
    """The tables if they were asked for, and otherwise how to ask."""
    if is_asked:
        print_tables(tables)
    elif any(tables):
        offer_details(what)


def offer_details(what: str) -> None:
    say(f"\nAdd --details for {what}, or --json for every figure.")


def show_result(
    benchmark: Benchmark, result: Figures, as_json: bool, details: bool, what: str = "the breakdowns"
) -> int:
    if as_json:
        print_json(result)
    else:
        for name, text in headline(benchmark, result).items():
            say(f"{name + ':':<11}{text}")
        print_details(benchmark.tables(result), details, what)
    return finish(result)
