"""Writing the files of a set, and never over somebody's work.

Their hashes are kept in the set's own store, so that the record moves with the folder.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from earmark.construction.card import card
from earmark.construction.store import Store
from earmark.errors import InputError
from earmark.loaders import Row
from earmark.loaders.hpsu.built import read_manifest
from earmark.loaders.hpsu.files import HINTED_QUESTIONS, QUESTIONS
from earmark.loaders.hpsu.hpsc import PAIRS
from earmark.support.sheets import csv_bytes
from earmark.support.storage import digest, replacing

CARD, CLIPS, DRAFT, SET_ASIDE = "README.md", "clips.jsonl", "draft.jsonl", "set_aside.csv"


def write_lines(path: Path, lines: Iterable[bytes]) -> None:
    with replacing(path) as scratch:
        with scratch.open("wb") as file:
            file.writelines(lines)
        # The earlier content too, in case the build is killed before the file is replaced.
        hashes = [_hash(each) for each in (path, scratch) if each.exists()]
        Store(path.parent).put("written", digest(path.name), {"hashes": hashes})


def sheet_lines(columns: Iterable[str], records: Iterable[Row]) -> Iterator[bytes]:
    columns = list(columns)
    yield csv_bytes([columns])
    yield from (csv_bytes([[record[column] for column in columns]], for_excel=False) for record in records)


def is_foreign(path: Path) -> bool:
    if not path.exists():
        return False
    if written := Store(path.parent).get("written", digest(path.name)):
        return _hash(path) not in written["hashes"]
    # Earmark 0.2 kept no record, and a set may be shared without its store.
    manifest = read_manifest(path.parent) or {}
    if "stages" not in manifest:
        return path.name != SET_ASIDE
    return path.name == CARD and path.read_text("utf-8", "replace") != card(manifest)


def refuse_foreign(out: Path) -> None:
    for name in (QUESTIONS, HINTED_QUESTIONS, PAIRS, CARD, CLIPS, SET_ASIDE):
        if is_foreign(out / name):
            raise InputError(
                f"{out / name} is not as Earmark wrote it, and the build would replace it.",
                remedy="Give it another name, and repeat the command.",
            )


def _hash(path: Path) -> str:
    found = hashlib.sha256()
    with path.open("rb") as file:
        for line in file:
            found.update(line)
    return found.hexdigest()
