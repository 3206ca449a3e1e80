"""Bringing an upload into a folder of its own."""

from __future__ import annotations

import zipfile
from pathlib import Path, PurePosixPath

from earmark.errors import InputError, counted
from earmark.loaders.clips import FileClip
from earmark.loaders.manifests import TABLE_SUFFIXES
from earmark.loaders.text import gunzip
from earmark.loaders.trees import is_litter, safe_relative
from earmark.runs.folder import RunFolder
from earmark.support.limits import refuse_expansion
from earmark.support.storage import write_bytes

_MAX_MEMBERS, _MAX_BYTES = 25_000, 500_000_000
# Archives that are one table, and are read as such.
_WORKBOOK, _INSPECT_LOG = "xl/workbook.xml", "_journal/start.json"


def unpack(upload: Path, folder: Path) -> Path:
    """The file, run folder or folder of files to score."""
    # Under the name run.json, a table would pass for the description of a run.
    path = folder / ("run-.json" if upload.name.lower() == "run.json" else upload.name)
    content = FileClip(upload).read()
    if not (content.startswith(b"PK") and _unzip(upload, path)):
        write_bytes(path, content)
    for file in filter(Path.is_file, folder.rglob("*")):
        gunzip(file.read_bytes(), file, _MAX_BYTES)  # a server allows less than the command does
    return _run_in(path) or path


def tables_in(folder: Path) -> list[Path]:
    suffixes = {*TABLE_SUFFIXES, ".xlsx", ".gz", ".eval"}
    return sorted(file for file in folder.rglob("*") if file.suffix.lower() in suffixes and file.is_file())


def _unzip(upload: Path, folder: Path) -> bool:
    """False if the upload is itself a table. Members are written as plain files, so none becomes a link."""
    try:
        with zipfile.ZipFile(upload) as archive:
            members = archive.infolist()
            size, names = sum(member.file_size for member in members), set(archive.namelist())
            if len(members) > _MAX_MEMBERS or size > _MAX_BYTES:
                raise InputError(
                    f"{upload} unpacks to {counted(len(members), 'file')} of {size / 1e6:,.0f} MB, and this page "
                    f"takes at most {_MAX_MEMBERS:,} files and {_MAX_BYTES / 1e6:,.0f} MB."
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
            f"{upload} is not a readable ZIP archive: it is damaged, cut short or locked with a password."
        ) from None
    return True


def _run_in(folder: Path) -> Path | None:
    runs = []
    for manifest in filter(Path.is_file, list(folder.rglob("run.json"))):
        if RunFolder(manifest.parent).predictions.path.is_file():
            runs.append(manifest.parent)
        else:
            manifest.unlink()
    if runs[1:]:
        raise InputError(f"{folder} holds {len(runs)} runs, and this page scores one at a time.")
    return next(iter(runs), None)
