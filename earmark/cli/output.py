"""What the commands print, and the status they end with."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, redirect_stdout
from typing import Any
from unicodedata import east_asian_width

from earmark.benchmarks.base import Benchmark
from earmark.results import Figures
from earmark.core.display import Table, cell_label, headline

EXIT_BAD_INPUT = 2
EXIT_INCOMPLETE = 3
EXIT_INTERRUPTED = 130

_DASH = cell_label(None)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def _inert(text: str, stream: Any) -> str:
    """Text from files and models must not steer the terminal, or fail to print in its encoding."""
    encoding = getattr(stream, "encoding", None) or "utf-8"
    if not _DASH.encode(encoding, "ignore"):  # as a question mark, "no figure" would read as "unknown"
        text = text.replace(_DASH, "-")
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


def _columns() -> int:
    from shutil import get_terminal_size

    return get_terminal_size().columns


def page_width() -> int:
    return min(max(_columns(), 40), 110) - 2


def wrapped(text: str, indent: str = "", first: str | None = None, width: int | None = None) -> str:
    """A paragraph that fits the window, with flags and paths kept whole."""
    from textwrap import fill

    return fill(
        text, width or page_width(), initial_indent=indent if first is None else first, subsequent_indent=indent,
        break_long_words=False, break_on_hyphens=False,
    )  # fmt: skip


def fitted(text: str, indent: str = "", first: str | None = None) -> str:
    """Wrapped for a person. A pipe gets it as one line, which is easier to search."""
    return wrapped(text, indent, first) if sys.stdout.isatty() else (indent if first is None else first) + text


def print_json(value: Any) -> None:
    say(json.dumps(value, indent=2, allow_nan=False))


def _width(text: str) -> int:
    return len(text) + (0 if text.isascii() else sum(east_asian_width(char) in "WF" for char in text))


def _widths(lines: Iterable[Sequence[str]]) -> list[int]:
    return [max(map(_width, column)) for column in zip(*lines, strict=True)]


def _headings(columns: Sequence[str], widths: Sequence[int]) -> list[Sequence[str]]:
    """The lines of a table's head. In a window that is too narrow for it, the long headings are folded."""
    if not sys.stdout.isatty():
        return [columns]
    for most in range(max(map(len, columns)) + 1, 0, -1):
        folded = [
            wrapped(name, width=max(most, width)).split("\n") for name, width in zip(columns, widths, strict=True)
        ]
        if sum(max(width, *map(_width, lines)) + 2 for lines, width in zip(folded, widths, strict=True)) <= _columns():
            break
    height = max(map(len, folded))
    return [*zip(*([""] * (height - len(lines)) + lines for lines in folded), strict=True)]


def print_tables(tables: Iterable[Table]) -> None:
    """Plain columns. Drawing them with rich would add a quarter to the time of `earmark score`."""
    for table in tables:
        rows = [[" ".join(cell_label(cell).split()) for cell in row] for row in table.rows]
        head = _headings(table.columns, _widths([[""] * len(table.columns), *rows]))
        widths = _widths([*head, *rows])
        lines = [*head, ["-" * width for width in widths], *rows]
        is_text = table.text_columns()
        say("" if table.title == table.columns[0] else f"\n{table.title}")
        for line in lines:
            gaps = (" " * (width - _width(cell)) for cell, width in zip(line, widths, strict=True))
            cells = (cell + gap if left else gap + cell for cell, gap, left in zip(line, gaps, is_text, strict=True))
            say("  ".join(cells).rstrip())
        if table.note:
            say(fitted(table.note))


def length_of_audio(hours: float) -> str:
    """In the largest unit that gives a figure of one or more."""
    amount, unit = (hours, "hours") if hours >= 1 else (hours * 60, "min") if hours >= 1 / 60 else (hours * 3600, "s")
    return f"{amount:,.1f} {unit} of audio"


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
    say("\n" + fitted(f"Add --details for {what}, or --json for every figure."))


def show_result(
    benchmark: Benchmark, result: Figures, as_json: bool, details: bool, what: str = "the breakdowns"
) -> int:
    if as_json:
        print_json(result)
    else:
        for name, text in headline(benchmark, result).items():
            say(fitted(text, " " * 11, first=f"{name}:".ljust(11)))
        print_details(benchmark.tables(result), details, what)
    return finish(result)
