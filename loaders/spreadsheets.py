"""Tables whose rows are cells under a header: CSV, TSV and Excel."""

from __future__ import annotations

import csv
import io
import warnings
import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from earmark.errors import InputError, counted, name_some
from earmark.support.limits import BYTES_PER_CELL, MAX_TABLE_BYTES, refuse_expansion

_HEADER_SEARCH_LINES = 20
IsColumn = Callable[[str], bool]
Placed = Iterator[tuple[str, dict[str, str]]]


def delimited_rows(text: str, path: Path, is_column: IsColumn) -> Placed:
    csv.field_size_limit(MAX_TABLE_BYTES - 1)
    lines = list(io.StringIO(text.replace("\0", ""), newline=""))  # NUL is fixed-width padding
    if not lines:
        return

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
    filled = {title: rows for title, rows in _sheets(content, path).items() if any(map(any, rows))}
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


def _sheets(content: bytes, path: Path) -> dict[str, list[list[str]]]:
    """The cells of each sheet, as the text that a CSV would hold."""
    import openpyxl

    sheets: dict[str, list[list[str]]] = {}
    try:
        size = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist())
        refuse_expansion(path, size, len(content))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # of styles and extensions
            valued, written = (
                openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=is_computed).worksheets
                for is_computed in (True, False)
            )
            for sheet, formulas in zip(valued, written, strict=True):
                sheet.reset_dimensions()  # some writers state a wrong size
                formulas.reset_dimensions()
                for values, typed in zip(sheet.values, formulas.values, strict=True):
                    # A script's reply that starts with `=` is stored as a formula that has no value.
                    cells = [_text(t if value is None else value) for value, t in zip(values, typed, strict=True)]
                    size += BYTES_PER_CELL * (len(cells) + 1) + sum(map(len, cells))
                    refuse_expansion(path, size, len(content))
                    sheets.setdefault(sheet.title, []).append(cells)
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise InputError(f"{path} is not a readable workbook ({error}).", remedy="Save it again, or as CSV.") from None
    return sheets


def _text(value: object) -> str:
    from openpyxl.utils.escape import unescape

    return "" if value is None else str(unescape(str(value)))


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
