"""How well a file's ids fit a set of rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from earmark.errors import InputError
from earmark.evaluation.ids import IdIndex
from earmark.evaluation.locating import Locator
from earmark.evaluation.predictions import Predictions
from earmark.evaluation.stored.shown import asks
from earmark.loaders.tables import id_text, leaves
from earmark.loaders import Row

_ROWS_LOOKED_AT = 300


def share_of_ids(predictions: Predictions, rows: Mapping[str, Row]) -> float:
    """How many of the file's ids name one of the rows, in the column where that is most."""
    return _best_share(predictions, IdIndex(rows).named)


def fits_loosely(predictions: Predictions, rows: Mapping[str, Row]) -> bool:
    """Whether most ids fit but for a prefix, or else most stored questions bear out a join by row number."""
    if not rows:
        return False
    if _best_share(predictions, IdIndex(rows).within) > 0.5:
        return True
    try:
        uids = Locator(predictions, rows).uids(_claimed(predictions))
    except InputError:
        return False
    pairs = ((rows[uid], record) for uid, record in zip(uids, predictions.records, strict=True) if uid in rows)
    return 2 * sum(bool(asks(predictions.benchmark, row, record)) for row, record in pairs) > len(uids)


def _claimed(predictions: Predictions) -> list[str] | None:
    with suppress(InputError):
        return predictions.benchmark.identify(predictions.records)
    return None


def _best_share(predictions: Predictions, find: Callable[[str], list[str]]) -> float:
    return max((sum(bool(find(name)) for name in names) / len(names) for names in _id_columns(predictions)), default=0)


def _id_columns(predictions: Predictions) -> Iterator[list[str]]:
    """The values of each column that may hold ids. Bare numbers are left out, since they fit any benchmark."""
    step = max(1, len(predictions.records) // _ROWS_LOOKED_AT)
    records = predictions.records[::step]
    columns: dict[str | None, list[str]] = {None: (_claimed(predictions) or [])[::step]}
    for record in records:
        cells = {"id": record.get("id")} if predictions.id_column else leaves({**record, "prediction": None})
        for name, value in cells.items():
            if isinstance(value, str):
                columns.setdefault(name, []).append(id_text(value))
    for values in columns.values():
        if names := [value for value in values if value and not value.isdigit()]:
            yield names
