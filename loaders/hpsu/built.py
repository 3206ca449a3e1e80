"""The marks on the records of a set that `earmark build` made. HPSU's own records have none."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from earmark.errors import InputError
from earmark.loaders.json_text import read_json
from earmark.loaders.tables import cell_text, is_true

FORMAT_VERSION = 1
MANIFEST = "earmark_build.json"
UNREVIEWED = "model-labelled, unreviewed"
REVIEWED = "model-labelled, reviewed"
TEXT_COLUMNS = ("built_set", "review_status", "provenance")
COLUMNS = (*TEXT_COLUMNS, "answerable_from_text")


def marks(record: Mapping[str, Any]) -> dict[str, Any]:
    """A record's marks, as flat columns. One that has lost its status counts as unreviewed."""
    if not (name := cell_text(record.get("built_set"))):
        return {}
    origin = record.get("provenance")
    return {
        "built_set": name,
        "review_status": REVIEWED if record.get("review_status") == REVIEWED else UNREVIEWED,
        "provenance": json.dumps(origin, ensure_ascii=False) if isinstance(origin, dict) else cell_text(origin),
        "answerable_from_text": is_true(record.get("answerable_from_text")),
    }


def read_manifest(folder: Path) -> dict[str, Any] | None:
    """What a built set says of itself; None for any other folder."""
    path = folder / MANIFEST
    if not path.is_file():
        return None
    found = read_json(path)
    if not isinstance(found, dict) or found.get("format_version") != FORMAT_VERSION or not found.get("name"):
        raise InputError(f"{path} is damaged, or comes from a newer Earmark.", remedy="Restore it, or upgrade.")
    return found
