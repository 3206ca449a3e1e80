"""RAR archives, through whichever extractor is installed. Its output counts only if the checksums agree."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
import zlib
from pathlib import Path
from typing import Any

import rarfile

from earmark.errors import InputError
from earmark.loaders.text import refuse_lfs_pointer
from earmark.loaders.trees import is_litter, safe_relative
from earmark.support.limits import refuse_expansion

_EXTRACTORS = (("unar", "-quiet", "-force-overwrite"), ("unrar", "x", "-y", "-idq", "-p-"), ("bsdtar", "-xf"))


def list_rar(path: Path) -> dict[str, Any]:
    """The files in an archive, by lower-case base name. This needs no extractor."""
    with path.open("rb") as file:
        refuse_lfs_pointer(file.read(64), path)
        file.seek(0)
        try:
            members = rarfile.RarFile(file, errors="strict").infolist()
        except rarfile.Error as error:
            raise InputError(f"{path} is not a readable RAR archive ({error}).", remedy="Fetch it again.") from None
    for member in members:
        safe_relative(member.filename, str(path))
        if member.is_symlink() or member.file_redir or member.needs_password():
            raise InputError(f"{path}: {member.filename} is a link or is encrypted. Extract the archive yourself.")
    refuse_expansion(path, sum(member.file_size for member in members), path.stat().st_size)
    files = [member for member in members if member.is_file() and not is_litter(member.filename)]
    return {member.filename.rpartition("/")[2].lower(): member for member in files}


def read_rar(path: Path) -> dict[str, bytes]:
    members = list_rar(path)
    if all(member.compress_type == rarfile.RAR_M0 for member in members.values()):
        try:
            with rarfile.RarFile(path) as archive:
                return {name: archive.read(member.filename) for name, member in members.items()}
        except rarfile.Error as error:
            raise InputError(f"{path} is damaged ({error}).", remedy="Fetch it again.") from None
    installed = [command for command in _EXTRACTORS if shutil.which(command[0])]
    for command in installed:
        files = _extract(command, path)
        if all(name in files and zlib.crc32(files[name]) == member.CRC for name, member in members.items()):
            return files
    cause = (
        f"{', '.join(command[0] for command in installed)} gave wrong files"
        if installed
        else "no extractor is installed"
    )
    raise InputError(
        f"{path} cannot be unpacked: {cause}.", remedy="Install unar (apt install unar, brew install unar)."
    )


def _extract(command: tuple[str, ...], path: Path) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as scratch:
        # A plain name and a UTF-8 locale spare the extractor the two things that it trips over.
        shutil.copyfile(path, Path(scratch, "archive.rar"))
        environment = {**os.environ, "LC_ALL": "C.UTF-8"}
        subprocess.run(
            [*command, "archive.rar"],
            cwd=scratch,
            env=environment,
            capture_output=True,
            stdin=subprocess.DEVNULL,
        )
        return {file.name.lower(): file.read_bytes() for file in Path(scratch).rglob("*") if file.is_file()}
