"""The run folder: `run.json`, `predictions.jsonl`, `verdicts.jsonl` and `result.json`."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, TypedDict, cast

from earmark.errors import InputError, Message
from earmark.loaders.json_text import read_json
from earmark.loaders.tables import Record
from earmark.support.secrets import without_secrets
from earmark.support.storage import Journal, exclusive, replacing

FORMAT_VERSION = 1


class _FirstKeys(TypedDict):
    benchmark: str
    config: str
    model: str
    prompt: dict[str, str | None]
    # A new key here must be absent or None by default, or no stored run would resume.
    settings: dict[str, Any]
    data: dict[str, Any]
    selection: dict[str, Any]
    reply_column: str
    uids: list[str]


class Manifest(_FirstKeys, total=False):
    """`run.json`."""

    format_version: int
    earmark_version: str
    name: str | None
    model_stamp: str | None  # of what the model's name leaves unsaid, such as a function's code
    is_edited: bool  # that changed in the course of the run, and the user kept the earlier replies
    scoring: dict[str, Any]
    history: list[dict[str, Any]]  # an entry for each command that called the model; it never blocks a resume


_KINDS = {
    "benchmark": str,
    "config": str,
    "model": str,
    "prompt": dict,
    "settings": dict,
    "data": dict,
    "selection": dict,
    "reply_column": str,
    "uids": list,
}
_INNER_KEYS = {
    "prompt": ("template", "system"),
    "data": ("fingerprint", "stamp", "rows", "sample", "data_dir", "revision", "commits", "options"),
    "selection": ("limit", "seed", "shard"),
}


def _is_whole(manifest: dict[str, Any]) -> bool:
    return (
        all(isinstance(manifest.get(key), kind) for key, kind in _KINDS.items())
        and all(key in manifest[outer] for outer, keys in _INNER_KEYS.items() for key in keys)
        and isinstance(manifest.get("scoring", {}), dict)
        and isinstance(history := manifest.get("history", []), list)
        and all(isinstance(entry, dict) for entry in history)
    )


class RunFolder:
    FILES = ("run.json", "predictions.jsonl", "turns.jsonl", "verdicts.jsonl", "result.json")

    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest_path = path / "run.json"
        self.result_path = path / "result.json"
        self.predictions = Journal(path / "predictions.jsonl")
        self.verdicts = Journal(path / "verdicts.jsonl")
        self.damaged_lines: list[int] = []

    @classmethod
    def at(cls, path: Path) -> RunFolder | None:
        """The run that `path` names, by its folder or its predictions file."""
        folder = path.parent if path.name in ("predictions.jsonl", "run.json") else path
        return cls(folder) if (folder / "run.json").is_file() else None

    def manifest(self) -> Manifest:
        manifest = read_json(self.manifest_path)
        version = manifest.get("format_version") if isinstance(manifest, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise InputError(
                f"{self.manifest_path} has format {version}, from a newer Earmark.", remedy="Upgrade to open it."
            )
        if version != FORMAT_VERSION or not _is_whole(manifest):
            raise InputError(
                f"{self.manifest_path} is damaged or is not Earmark's.",
                remedy="To score the replies alone, copy predictions.jsonl out of the folder.",
            )
        return cast(Manifest, manifest)

    def judge_used(self) -> str | None:
        try:
            return str(read_json(self.result_path)["judge"]["model"])
        except (InputError, KeyError, TypeError):
            return None

    def stored(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """Every whole record with its line number, noting the lines that are not."""
        self.damaged_lines = []
        for number, record in self.predictions:
            if record is None or "uid" not in record:
                self.damaged_lines.append(number)
            else:
                yield number, record

    def each_record(self, reply_column: str) -> Iterator[Record]:
        """Every whole record, with the reply under `prediction`."""
        for number, stored in self.stored():
            place = f"{self.predictions.path}, line {number}"
            record = Record({sys.intern(key): value for key, value in stored.items()}, place)
            record["prediction"] = record.pop(reply_column, None)
            if isinstance(record["prediction"], dict):
                record["prediction"]["folder"] = str(self.path.absolute())  # its audio paths are relative
            yield record

    def records(self, reply_column: str) -> list[Record]:
        """The latest record of each row."""
        return list({record["uid"]: record for record in self.each_record(reply_column)}.values())

    def tidy(self, uids: Sequence[str]) -> None:
        """Leave one line per row, in the data's order. Lines are copied, never held in memory."""
        wanted = {record["uid"]: number for number, record in self.stored()}
        if not wanted:
            return
        with self.predictions.path.open("rb") as old, replacing(self.predictions.path) as scratch:
            offsets = [0, 0]
            for line in old:
                offsets.append(offsets[-1] + len(line))
            with scratch.open("wb") as new:
                for uid in uids:
                    if uid in wanted:
                        old.seek(offsets[wanted[uid]])
                        new.write(old.readline().rstrip(b"\r\n") + b"\n")

    def locked(self) -> AbstractContextManager[None]:
        refusal = Message(f"Another process is running in {self.path}.", "Wait for it, or choose another --out.")
        return exclusive(self.path / ".lock", refusal)


def lost_audio(folder: Path, stored: Any) -> bool:
    """Whether a stored reply names speech in the run folder that is no longer there."""
    if isinstance(stored, (dict, list)):
        return any(lost_audio(folder, inner) for inner in (stored.values() if isinstance(stored, dict) else stored))
    is_named = isinstance(stored, str) and re.fullmatch(r"audio/[\w-]{1,100}\.wav", stored)
    return bool(is_named) and not (folder / stored).is_file()


def differences(first: Manifest, second: Manifest) -> dict[str, str]:
    """What keeps two manifests from being pieces of one run, shards aside: words for each thing, by its name."""

    def essentials(manifest: Manifest) -> dict[str, Any]:
        return {
            **{key: manifest.get(key) for key in ("benchmark", "config", "model", "prompt")},
            "data": manifest["data"]["fingerprint"],
            **{key: manifest["selection"][key] for key in ("limit", "seed")},
            **without_secrets(manifest["settings"]),
        }

    old, new = essentials(first), essentials(second)
    differing = {
        key: f"{key} ({old.get(key)!r}, then {new.get(key)!r})"
        for key in {**old, **new}
        if old.get(key) != new.get(key)
    }
    stamps = {first.get("model_stamp"), second.get("model_stamp")}
    if len(stamps - {None}) > 1:  # a run from Earmark 0.1 has none
        differing.setdefault("model", "model (it has the same name, but its code, arguments or weights changed)")
    return differing
