"""`verdicts.jsonl`: a run folder's verdicts, so that it can be shown again without its judge.

The first line says how they were made. Each later line is a verdict, or a ruling that need not be paid for again.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, TypedDict, cast

from earmark.benchmarks.base import Benchmark
from earmark.errors import InputError
from earmark.evaluation.folder import RunFolder
from earmark.results import Row
from earmark.support.storage import digest, replacing
from earmark.verdicts import Verdict

FORMAT_VERSION = 1
_FIELDS = ("task", "status", "points", "chance", "read", "gold", "reason", "cluster", "detail")


class Method(TypedDict):
    """How some verdicts were made."""

    earmark_version: str
    options: dict[str, Any]  # the scoring options that a folder may keep
    scoring: dict[str, Any]  # as `setup` shows them
    judge: dict[str, Any] | None  # the same
    account: dict[str, Any] | None  # the result's `judge`
    needs: list[str]  # the flags that no folder can supply, as they name an address or an outside file


def _subject(benchmark: Benchmark, row: Row) -> str:
    """Changes whenever a row's question or reply does, but not when the folder moves."""
    reply = row.get("prediction")
    reply = {**reply, "folder": None} if isinstance(reply, dict) else reply
    return digest([benchmark.essence(row), reply, bool(row.get("error")), bool(row.get("missing"))])[:12]


def _lines(folder: RunFolder) -> tuple[Method | None, Iterator[dict[str, Any]]]:
    lines = (record for _, record in folder.verdicts if record)
    header = next(lines, {})
    if isinstance(version := header.get("format_version"), int) and version > FORMAT_VERSION:
        raise InputError(
            f"{folder.verdicts.path} has format {version}, from a newer Earmark.", remedy="Upgrade to open it."
        )
    return (cast(Method, header) if header.keys() >= Method.__required_keys__ else None), lines


def needs_of(folders: Sequence[RunFolder]) -> list[str]:
    """The flags that the folders were graded with and cannot supply. One from Earmark 0.1 tells only of its judge."""
    needs: list[str] = []
    for folder in folders:
        method = _lines(folder)[0]
        needs += method["needs"] if method else ["--judge-model"] * bool(folder.judge_used())
    return list(dict.fromkeys(needs))


@dataclass
class Kept:
    method: Method
    entries: dict[str, dict[str, Any]]
    rulings: dict[str, Any]

    @classmethod
    def read(cls, folders: Sequence[RunFolder]) -> Kept | None:
        """None unless every folder has verdicts, all made in one way."""
        methods, entries, rulings = [], {}, {}
        for method, lines in map(_lines, folders):
            if method is None:
                return None
            methods.append(method)
            for line in lines:
                if line.keys() >= {"uid", "subject", *_FIELDS}:
                    entries[line["uid"]] = line
                elif line.keys() == {"ruling_on", "ruling"}:
                    rulings[line["ruling_on"]] = line["ruling"]
        if not methods or len({digest({**method, "account": None}) for method in methods}) > 1:
            return None
        return cls({**methods[0], "account": _total([method["account"] for method in methods])}, entries, rulings)

    def verdict(self, benchmark: Benchmark, row: Row) -> Verdict | None:
        """The row's verdict, if it was made on this very question and reply."""
        entry = self.entries.get(row["uid"])
        if entry is None or entry["subject"] != _subject(benchmark, row):
            return None
        return Verdict(row, **{key: entry[key] for key in _FIELDS})


def _total(accounts: Sequence[dict[str, Any] | None]) -> dict[str, Any] | None:
    if not accounts[0]:
        return None
    total = {
        key: sum(each[key] for each in accounts if each) if type(value) is int else value
        for key, value in accounts[0].items()
    }
    compared = total["compared_with_rules"]
    return {**total, "disagreement_rate": total["disagreements"] / compared if compared else None}


def write_verdicts(
    folder: RunFolder, benchmark: Benchmark, method: Method, verdicts: Sequence[Verdict], rulings: Mapping[str, Any]
) -> None:
    entries = (
        {
            "uid": verdict.uid,
            **{key: getattr(verdict, key) for key in _FIELDS},
            "subject": _subject(benchmark, verdict.row),
        }
        for verdict in verdicts
    )
    try:
        write_kept(folder, method, entries, rulings)
    except TypeError:  # a plug-in's detail that JSON cannot hold would not come back as it was
        folder.verdicts.path.unlink(missing_ok=True)


def write_kept(
    folder: RunFolder, method: Method, entries: Iterable[dict[str, Any]], rulings: Mapping[str, Any]
) -> None:
    entries = chain(entries, ({"ruling_on": key, "ruling": ruling} for key, ruling in sorted(rulings.items())))
    with (
        replacing(folder.verdicts.path) as scratch,
        scratch.open("w", encoding="utf-8", errors="backslashreplace") as file,
    ):
        file.write(json.dumps({"format_version": FORMAT_VERSION, **method}, default=str) + "\n")
        file.writelines(json.dumps(entry, ensure_ascii=False, default=_plain) + "\n" for entry in entries)


def _plain(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(type(value))
    return value.tolist()
