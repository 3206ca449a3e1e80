"""Text files in the encodings that people's tools save."""

from __future__ import annotations

import codecs
import os
import re
from pathlib import Path

from earmark.errors import InputError
from earmark.support.limits import MAX_TABLE_BYTES

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
GZIP_MARK = b"\x1f\x8b"
_OTHER_KINDS = {
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|BM....\0\0\0\0|<svg",
    "audio or video": rb"RIFF....(WAVE|AVI )|fLaC\0|OggS\0|ID3[\2-\4]|\xff[\xfb\xf3\xf2]|FORM....AIF|\0...ftyp",
    "a PDF document": rb"%PDF-",
    "a web page or XML": rb"(?i)\s*<(!doctype|html|\?xml)",
    "a workbook or document in Office's older format": rb"\xd0\xcf\x11\xe0",
    "an archive": rb"\x1f\x8b|BZh[1-9]1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar[\0 ][0 ]",
    "a pickle, NumPy, Arrow or SQLite file": rb"\x80[\2-\5]|\x93NUMPY|ARROW1|\xff{4}|SQLite format",
}


def refuse_other_kinds(content: bytes, name: object) -> None:
    """Say what a file is that was given as a table, if its first bytes tell."""
    if content.startswith(b'{"'):
        return
    for kind, mark in _OTHER_KINDS.items():
        if re.match(mark, content[:300], re.DOTALL):
            raise InputError(
                f"{name} is {kind}, not a table.", remedy="Use JSON, JSON Lines, CSV, TSV, Parquet or .xlsx."
            )


def refuse_lfs_pointer(content: bytes, name: object) -> None:
    if content.startswith(b"version https://git-lfs"):
        raise InputError(f"{name} is a Git LFS pointer, not the file itself.", remedy="Run `git lfs pull` there.")


def read_bytes(path: Path, limit: int = MAX_TABLE_BYTES) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            if (size := os.fstat(file.fileno()).st_size) > limit:
                raise InputError(f"{path} holds {size:,} bytes; the limit is {limit:,}. Is it the right file?")
            content = file.readall()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.", remedy="Check the path.") from None
    refuse_lfs_pointer(content, path)
    return content


def read_text(path: Path) -> str:
    return decode_text(read_bytes(path), path)


def decode_text(content: bytes, name: object) -> str:
    """Decode UTF-8, UTF-16, UTF-32, GB18030 or Windows-1252."""
    encoding = _declared_encoding(content)
    try:
        return content.decode(encoding or "utf-8").lstrip("\ufeff")
    except UnicodeDecodeError as error:
        legacy = None if encoding else _decode_legacy(content, error.start)
        if legacy is not None:
            return legacy
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{name}, line {line}: not valid {encoding or 'utf-8'} text.",
            remedy="If the file was cut short, restore it; otherwise save it as UTF-8.",
        ) from None


def _declared_encoding(content: bytes) -> str | None:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if content.startswith(mark):
            return encoding
    head = content[:400]
    if head.count(0) > len(head) // 8:
        return "utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"
    return None


def _decode_legacy(content: bytes, first_bad_byte: int) -> str | None:
    if sum(ord(char) > 127 for char in content[:first_bad_byte].decode("utf-8")) > 8:
        return None  # damaged UTF-8, which either legacy encoding would garble in silence
    # A Western accent or quote also decodes as one Chinese character, but one glued to a Latin word.
    try:
        text = content.decode("gb18030")
        glued = len(re.findall(r"(?<=[a-zA-Z])[\u3400-\u9fff\ue000-\uf8ff](?![\u3000-\uffef])", text))
        if glued * 4 <= len(re.findall(r"[\u3400-\u9fff\ue000-\uf8ff]", text)):
            return text.lstrip("\ufeff")
    except UnicodeDecodeError:
        pass
    try:
        text = content.decode("cp1252")
    except UnicodeDecodeError:
        return None
    return None if re.search(r"[^\x00-\x7f]{4}", text) else text
