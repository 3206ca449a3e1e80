"""Tables that are not plain text: gzip, Parquet and Excel. Each is refused before it can fill the memory."""

from __future__ import annotations

import io
import warnings
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from earmark.errors import InputError
from earmark.support.limits import MAX_ARCHIVE_RATIO, MAX_TABLE_BYTES, MAX_TABLE_RATIO, SMALL_TABLE_BYTES

_BYTES_PER_CELL = 32  # about the least that Python spends on one


class Allowance:
    """Counts the bytes that a packed table gives."""

    def __init__(self, name: object, packed_size: int, most: int = MAX_TABLE_BYTES) -> None:
        self.name, self.packed_size = name, packed_size
        self.limit = self.left = min(most, max(SMALL_TABLE_BYTES, packed_size * MAX_TABLE_RATIO))

    def spend(self, size: int) -> None:
        self.left -= size
        if self.left < 0:
            raise InputError(
                f"{self.name} would expand from {self.packed_size:,} bytes beyond the limit of {self.limit:,}.",
                remedy="If it is the right file, save it as JSON Lines.",
            )


def gunzip(content: bytes, name: object, most: int = MAX_TABLE_BYTES) -> bytes:
    import gzip

    allowance, pieces = Allowance(name, len(content), most), []
    try:
        with gzip.open(io.BytesIO(content)) as file:
            while piece := file.read(1 << 20):
                allowance.spend(len(piece))
                pieces.append(piece)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name} is not a readable gzip file ({error}).", remedy="Fetch it again.") from None
    return b"".join(pieces)


def parquet_rows(path: Path, content: bytes | None = None) -> list[dict[str, Any]]:
    """A Parquet file's rows, leaving embedded audio unread."""
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path if content is None else pyarrow.BufferReader(content)) as file:
            wanted = [field.name for field in file.schema_arrow if "binary" not in str(field.type)]
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            chunks = [group.column(index) for group in groups for index in range(group.num_columns)]
            read = [c for c in chunks if c.path_in_schema in wanted or c.path_in_schema.partition(".")[0] in wanted]
            allowance = Allowance(path, path.stat().st_size)
            if max((c.total_uncompressed_size for c in chunks), default=0) > max(
                SMALL_TABLE_BYTES, allowance.packed_size * MAX_ARCHIVE_RATIO
            ):
                raise InputError(f"{path} has a column that would expand beyond the limit. Is it the right file?")
            allowance.spend(_BYTES_PER_CELL * max(file.metadata.num_rows, sum(c.num_values for c in read)))
            largest = max((c.total_uncompressed_size for c in read), default=0)
            Allowance(path, allowance.packed_size).spend(sum(c.total_uncompressed_size for c in read))
            # The stated sizes count a repeated text once, so batches are kept small enough to stop in time.
            size, rows = max(1, min(4096, allowance.limit // (largest + 1))), []
            for batch in file.iter_batches(size, columns=wanted):
                allowance.spend(batch.nbytes + sum(map(_repeated_bytes, batch.columns)))
                rows += batch.to_pylist()
            return rows
    except (pyarrow.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not a readable Parquet file ({error}).", remedy="Fetch it again.") from None


def _repeated_bytes(column: Any) -> int:
    """A categorical column stays packed in Arrow, and expands only in Python."""
    if not hasattr(column, "dictionary"):
        return 0
    return len(column) * max((len(str(value)) for value in column.dictionary.to_pylist()), default=0)


def sheets(content: bytes, name: object) -> dict[str, list[list[str]]]:
    """The cells of each sheet of an Excel workbook, as the text that a CSV would hold."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if "xl/workbook.xml" not in archive.namelist():
                raise InputError(
                    f"{name} is an archive, not a table or an Excel workbook.", remedy="Unpack the table in it."
                )
            Allowance(name, len(content)).spend(sum(member.file_size for member in archive.infolist()))
        written = _cells(content, name, is_computed=False)
        if not any(cell.startswith("=") for rows in written.values() for row in rows for cell in row):
            return written
        computed = _cells(content, name, is_computed=True)
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise InputError(f"{name} is not a readable workbook ({error}).", remedy="Save it again, or as CSV.") from None
    # A script's reply that starts with `=` is stored as a formula that has no value.
    return {
        title: [
            [value or cell for cell, value in zip(row, values, strict=True)]
            for row, values in zip(rows, computed[title], strict=True)
        ]
        for title, rows in written.items()
    }


def _cells(content: bytes, name: object, is_computed: bool) -> dict[str, list[list[str]]]:
    import openpyxl
    from openpyxl.utils.escape import unescape

    allowance = Allowance(name, len(content))

    def texts(values: Iterable[object]) -> list[str]:
        cells = ["" if value is None else str(value) for value in values]
        allowance.spend(_BYTES_PER_CELL * (len(cells) + 1) + sum(map(len, cells)))
        return [unescape(cell) for cell in cells]

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # of styles and extensions
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=is_computed)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some writers state a wrong size
        return {sheet.title: [texts(row) for row in sheet.iter_rows(values_only=True)] for sheet in book.worksheets}
