"""inspect_ai's `.eval` log: an archive with a member for each sample."""

from __future__ import annotations

import io
import struct
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from earmark.errors import InputError
from earmark.loaders.json_text import parse_json
from earmark.loaders.tables import Record
from earmark.loaders.text import read_bytes
from earmark.support.limits import refuse_expansion

_ZSTANDARD = 93  # the ZIP method, which `zipfile` reads only from Python 3.14 on


def read_samples(path: Path) -> Iterator[Record]:
    content = read_bytes(path)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            # A sample that was tried again is written again, under the same name.
            members = {m.filename: m for m in archive.infolist() if m.filename.startswith("samples/") and m.file_size}
            if not members:
                raise InputError(f"{path} holds no samples.", remedy="Run inspect_ai without --no-log-samples.")
            for name, member in members.items():
                refuse_expansion(path, member.file_size, member.compress_size)
                unpacked = _unzstd(content, member) if member.compress_type == _ZSTANDARD else archive.read(member)
                place = f"{path}, {name}"
                sample = parse_json(unpacked, place)
                if not isinstance(sample, dict):
                    raise InputError(f"{place}: not a sample as inspect_ai writes it.")
                yield Record(sample, place)
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, struct.error, NotImplementedError) as error:
        raise InputError(f"{path} is not a readable log ({error}).", remedy="Fetch it again.") from None


def _unzstd(content: bytes, member: zipfile.ZipInfo) -> bytes:
    import pyarrow

    start = member.header_offset + 30 + sum(struct.unpack_from("<HH", content, member.header_offset + 26))
    packed = pyarrow.BufferReader(content[start : start + member.compress_size])
    unpacked: bytes = pyarrow.CompressedInputStream(packed, "zstd").read(member.file_size)
    if zlib.crc32(unpacked) != member.CRC:
        raise zipfile.BadZipFile(f"{member.filename} is damaged")
    return unpacked
