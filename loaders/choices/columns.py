"""From a table's own column names to Earmark's, keeping the columns that Earmark has no use for."""

from __future__ import annotations

import json
import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from earmark.errors import InputError, SettingError, name_some
from earmark.loaders.prompts import LETTERS
from earmark.loaders.tables import Record, fold_key

OPTION_COLUMNS = tuple(f"option_{letter.lower()}" for letter in LETTERS)
FIELDS = ("id", "task", "audio", "question", "options", "answer", *OPTION_COLUMNS)
COLUMNS = ("id", "task", "question", "options", "answer", "audio_file", *OPTION_COLUMNS, "set_name", "extra_columns")
# Earmark gives these a meaning in a row or a prediction.
TAKEN = frozenset(
    {*COLUMNS, "uid", "prompt", "audio", "is_sample", "absent", "unbuilt", "config", "model", "prediction", "error"}
    | {"is_outage", "missing", "unread_kind", "unread_cause", "finish_reason", "usage", "reply_notes", "audio_sha"}
)
_TAKEN_FOLDED = frozenset(map(fold_key, TAKEN))
_OTHER_NAMES = {"audio": ("file_name", "audio_file_name"), "options": ("choices",)}

Renaming = dict[str, list[str]]  # for each field, the table's column; for `options`, there may be one per option


def parse_renaming(given: Any) -> Renaming:
    """From a dict, or from text such as `answer=gold,options=A+B+C`."""
    if isinstance(given, str):
        pairs = [(field, own) for field, _, own in (part.partition("=") for part in given.split(","))]
    else:
        pairs = list(given.items()) if isinstance(given, Mapping) else [(given, "")]
    renaming: Renaming = {}
    for written, own in pairs:
        field = str(written).strip().lower()
        parts = own if isinstance(own, (list, tuple)) else str(own).split("+") if field == "options" else [own]
        names = [str(name).strip() for name in parts]
        if field not in FIELDS or field in renaming or not (names and all(names)) or (names[1:] and field != "options"):
            raise SettingError(
                f"--columns cannot use {written!r}.",
                remedy="Write FIELD=COLUMN, separated by commas, once for each field that your table names otherwise. "
                f"The fields are {', '.join(FIELDS[:6])}, and option_a to option_j.",
            )
        renaming[field] = names
    return renaming


def resolved(renaming: Renaming, present: Sequence[str], table: object) -> Renaming:
    """Where each field is in a table that has the columns `present`."""
    spelt = {fold_key(column): column for column in present}
    if lacking := [name for names in renaming.values() for name in names if fold_key(name) not in spelt]:
        raise InputError(f"{table} has no column {name_some(lacking)}. It has: {name_some(present, 16)}.")
    found = {field: [spelt[fold_key(name)] for name in names] for field, names in renaming.items()}
    used = {name for names in found.values() for name in names}
    for field in FIELDS:
        is_replaced = field in found or (field == "options" and renaming.keys() & set(OPTION_COLUMNS))
        if field in present and not is_replaced and not (field in OPTION_COLUMNS and "options" in renaming):
            found |= {} if field in used else {field: [field]}
    for field, others in _OTHER_NAMES.items():
        if not found.keys() & ({field, *OPTION_COLUMNS} if field == "options" else {field}):
            found |= next(({field: [spelt[fold_key(name)]]} for name in others if fold_key(name) in spelt), {})
    lacking = [field for field in ("audio", "question", "answer") if field not in found]
    if not found.keys() & {"options", *OPTION_COLUMNS}:
        lacking.append("options")
    if lacking:
        raise InputError(
            f"{table} has no column for {name_some(lacking)}. It has: {name_some(present, 16)}.",
            remedy=f"Add it, or say which it is with `--columns {lacking[0]}=NAME`.",
        )
    return found


def renamed(record: Record, places: Renaming, others: Collection[str]) -> Record:
    """The record's fields under Earmark's names, and its `others` apart, where none can pass for one of Earmark's."""
    fields = {
        field: [record.get(name) for name in names] if names[1:] else record.get(names[0])
        for field, names in places.items()
    }
    return Record({**fields, "extra_columns": {name: plain(record.get(name)) for name in others}}, record.where)


def plain(value: Any) -> Any:
    """A cell as JSON holds it, so that it is the same in the data and in a stored prediction."""
    if value is None or isinstance(value, (str, int, float)):
        return None if value == "" or (isinstance(value, float) and not math.isfinite(value)) else value
    return json.loads(json.dumps(value, default=str))


def flattened(extras: Mapping[str, Any]) -> dict[str, Any]:
    """Extra columns under names that can stand beside Earmark's own: `error` becomes `extra_error`."""
    flat = {}
    for name, value in extras.items():
        shown = name
        while fold_key(shown) in _TAKEN_FOLDED or (shown != name and shown in extras):
            shown = f"extra_{shown}"
        flat[shown] = value
    return flat
