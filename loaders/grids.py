"""Tables whose rows are cells under a header: CSV, TSV and Excel."""

from __future__ import annotations

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from earmark.errors import InputError, counted, name_some
from earmark.support.limits import MAX_TABLE_BYTES

_HEADER_SEARCH_LINES = 20
IsColumn = Callable[[str], bool]
Placed = Iterator[tuple[str, dict[str, str]]]


def delimited_rows(text: str, path: Path, is_column: IsColumn) -> Placed:
    if text.count("\0", 0, 4096) > 8 or "\0" in text[:4096].partition("\n")[0]:
        raise InputError(f"{path} is not a table.", remedy="Use JSON, JSON Lines, CSV, TSV, Parquet or .xlsx.")
    csv.field_size_limit(MAX_TABLE_BYTES - 1)
    lines = list(io.StringIO(text, newline=""))
    if not lines:
        return
    lines = [line.replace("\0", "") for line in lines] if "\0" in text else lines  # fixed-width padding

    def merit(candidate: tuple[int, str]) -> tuple[int, int, int]:
        cells = next(csv.reader([lines[candidate[0]]], delimiter=candidate[1], skipinitialspace=True), [])
        return _merit_as_header(cells, candidate[0], is_column)

    searched = range(min(len(lines), _HEADER_SEARCH_LINES))
    start, delimiter = max(((index, delimiter) for index in searched for delimiter in ",\t;|"), key=merit)
    padded = f"{delimiter} " in lines[start]
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=padded, strict=True)

    def placed() -> Iterator[tuple[str, list[str]]]:
        line = start + 1
        try:
            for cells in reader:
                yield f"{path}, line {line}", cells
                line = start + reader.line_num + 1
        except csv.Error as error:
            raise InputError(f"{path}, line {line}: broken quoting ({error}).", remedy="Repair that row.") from None

    yield from _under_header(placed(), f"Quote any text that holds {delimiter!r}, and remove lines that are not rows.")


def workbook_rows(content: bytes, path: Path, is_column: IsColumn) -> Placed:
    """The rows of the one sheet whose header has the most known names."""
    from earmark.loaders.packed import sheets

    filled = {title: rows for title, rows in sheets(content, path).items() if any(map(any, rows))}
    if not filled:
        return
    merits = {
        title: max(_merit_as_header(cells, index, is_column) for index, cells in enumerate(rows[:_HEADER_SEARCH_LINES]))
        for title, rows in filled.items()
    }
    most = max(merit[0] for merit in merits.values())
    title, *others = [title for title, merit in merits.items() if merit[0] == most]
    if others:
        raise InputError(
            f"{path}: the sheets {name_some([title, *others])} could each be the table.", remedy="Keep one."
        )
    start = min(-merits[title][1], len(filled[title]) - 1)
    width = len(filled[title][start])
    placed = (
        (f"{path}, row {number}", cells + [""] * (width - len(cells)))
        for number, cells in enumerate(filled[title][start:], start + 1)
    )
    yield from _under_header(placed, "Give every column a name.")


def _merit_as_header(cells: Sequence[str], index: int, is_column: IsColumn) -> tuple[int, int, int]:
    """The most known column names win, then the first line that is not blank, then the most cells."""
    is_blank = not any(cell.strip() for cell in cells)
    return len(set(filter(is_column, cells))), -_HEADER_SEARCH_LINES if is_blank else -index, len(cells)


def _under_header(rows: Iterator[tuple[str, list[str]]], remedy: str) -> Placed:
    place, names = next(rows, ("", []))
    header = [name.strip() for name in names]
    if twice := sorted({name for name in header if name and header.count(name) > 1}):
        raise InputError(f"{place}: the header repeats {name_some(twice)}.", remedy="Remove one.")
    width = max((index + 1 for index, name in enumerate(header) if name), default=0)
    # pandas writes its index, which may hold the ids, first and with no name.
    keys = ["index", *header[1:]] if width and not header[0] and "index" not in header else header
    for place, cells in rows:
        if not any(cell.strip() for cell in cells) or [cell.strip() for cell in cells] == header:
            continue
        if len(cells) < width or any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(f"{place}: {counted(len(cells), 'cell')} under a header of {width}. {remedy}")
        yield place, {key: cell for key, cell in zip(keys, cells, strict=False) if key}
