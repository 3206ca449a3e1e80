"""Bringing an upload into a folder of its own, and keeping what it says from leading out of there."""

from __future__ import annotations

import os
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from earmark.errors import InputError, counted, name_some
from earmark.evaluation.folder import RunFolder
from earmark.evaluation.predictions import Predictions
from earmark.loaders.clips import FileClip
from earmark.loaders.text import gunzip
from earmark.loaders.trees import is_litter, safe_relative
from earmark.results import is_failed
from earmark.support.limits import refuse_expansion
from earmark.support.storage import write_bytes

RATINGS = "ratings.csv"  # in an archive, the rating sheet of the replies beside it
# That name as a spreadsheet may save it, or the name under which the page hands the sheet out.
_RATING_SHEET = re.compile(r"(ratings|.+\.rating_sheet)\.(csv|tsv|xlsx)", re.IGNORECASE)
_MAX_MEMBERS = 25_000
# Archives that are one table, and are read as such.
_WORKBOOK, _INSPECT_LOG = "xl/workbook.xml", "_journal/start.json"


def unpack(upload: Path, folder: Path, most_bytes: int) -> tuple[Path, Path | None]:
    """The file, run folder or folder of outputs to score, and the rating sheet that came with it."""
    # Under the name run.json, a table would pass for the description of a run.
    path = folder / ("run-.json" if upload.name.lower() == "run.json" else upload.name)
    content = FileClip(upload).read()
    if content.startswith(b"PK") and _unzip(upload, path, most_bytes):
        return _inside(path, most_bytes)
    write_bytes(path, content)
    return _within_limit(path, most_bytes), None


def _within_limit(path: Path, most_bytes: int) -> Path:
    gunzip(path.read_bytes(), path, most_bytes)  # a server allows less than the command does
    return path


def _unzip(upload: Path, folder: Path, most_bytes: int) -> bool:
    """False if the upload is itself a table. Members are written as plain files, so none becomes a link."""
    try:
        with zipfile.ZipFile(upload) as archive:
            members = archive.infolist()
            size, names = sum(member.file_size for member in members), set(archive.namelist())
            if len(members) > _MAX_MEMBERS or size > most_bytes:
                raise InputError(
                    f"{upload} unpacks to {counted(len(members), 'file')} of {size / 1e6:,.0f} MB, and this page "
                    f"takes at most {_MAX_MEMBERS:,} files and {most_bytes / 1e6:,.0f} MB.",
                    remedy="Install Earmark to score it on your own machine.",
                )
            if upload.suffix == ".eval" or names & {_WORKBOOK, _INSPECT_LOG}:
                return False
            folder.mkdir(parents=True)
            for member in (member for member in members if not member.is_dir()):
                name = PurePosixPath(safe_relative(member.filename, str(upload)))
                if not is_litter(str(name)):
                    refuse_expansion(f"{upload}/{name}", member.file_size, member.compress_size)
                    write_bytes(folder / name, archive.read(member))
    except InputError:
        raise
    except Exception:  # each of the formats that a member may have raises errors of its own
        raise InputError(
            f"{upload} is not a readable ZIP archive: it is damaged, cut short or locked with a password.",
            remedy="Make the archive again.",
        ) from None
    return True


def _inside(folder: Path, most_bytes: int) -> tuple[Path, Path | None]:
    runs = []
    for manifest in sorted(filter(Path.is_file, folder.rglob("run.json"))):
        if RunFolder(manifest.parent).predictions.path.is_file():
            runs.append(manifest.parent)
        else:
            manifest.unlink()
    if len(runs) > 1:
        raise InputError(
            f"{folder} holds {len(runs)} runs, and this page scores one at a time.",
            remedy="Zip one run folder. Merge the shards of a run first.",
        )
    files = [_within_limit(path, most_bytes) for path in sorted(folder.rglob("*")) if path.is_file()]
    sheets = [path for path in files if _RATING_SHEET.fullmatch(path.name)]
    if len(sheets) > 1:
        raise InputError(
            f"{folder} holds several rating sheets: {name_some(path.relative_to(folder) for path in sheets)}.",
            remedy="Put every rater's rows into one sheet.",
        )
    if not (files := [path for path in files if path not in sheets]):
        raise InputError(f"{folder} holds no predictions.", remedy="Check that it is the right file.")
    is_one_table = len(files) == 1 and files[0].suffix != ".wav"
    return runs[0] if runs else files[0] if is_one_table else folder, next(iter(sheets), None)


def refuse_outside_paths(predictions: Predictions, folder: Path) -> None:
    """A reply that is more than text may name speech, which must have come with the upload."""
    for record in (record for record in predictions.records if not is_failed(record)):
        reply = predictions.benchmark.read_prediction(record.get("prediction"), record.where)
        for named in _audio_paths(reply) if isinstance(reply, dict) else ():
            if not Path(os.path.abspath(os.path.join(str(reply.get("folder") or ""), named))).is_relative_to(folder):
                raise InputError(
                    f"{record.where}: the audio {named!r} is not in the upload.",
                    remedy="Put the audio in the archive, and name it by a relative path.",
                )


def _audio_paths(value: Any, key: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        yield from (path for name, inner in value.items() for path in _audio_paths(inner, str(name)))
    elif isinstance(value, list):
        yield from (path for inner in value for path in _audio_paths(inner, key))
    elif isinstance(value, str) and value and key.endswith("audio") and not key.startswith("input"):
        yield value
