"""inspect_ai's logs: one JSON document, or an `.eval` archive with a member for each sample."""

from __future__ import annotations

import io
import struct
import zipfile
import zlib
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from earmark.benchmarks.base.replies import message_text
from earmark.errors import InputError
from earmark.evaluation.importers.harnesses import Harness, head_of, output_fields
from earmark.loaders.json_text import parse_json
from earmark.loaders.tables import Record
from earmark.loaders.text import gunzip, read_bytes
from earmark.support.limits import refuse_expansion

_ZSTANDARD = 93  # the ZIP method, which `zipfile` reads only from Python 3.14 on
_ATTACHMENT = "attachment://"
_KEPT = ("id", "epoch", "input", "choices", "target", "messages", "output", "scores", "metadata", "error")


class InspectLog(Harness):
    """A log, as `.eval` or `.json`."""

    tool = "inspect_ai"
    marks = ('"eval"', '"task_id"', '"dataset"', '"version"')

    def matches(self) -> bool:
        head = head_of(self.path)
        if head.startswith(b"PK"):
            return self.path.suffix == ".eval" or b"_journal/start.json" in head
        return all(mark.encode() in head for mark in self.marks) and b'"plan"' in head

    @cached_property
    def rows(self) -> list[Record]:
        rows = []
        for place, sample in self._samples():
            if not isinstance(sample, dict) or "id" not in sample:
                raise InputError(f"{place}: not a sample as {self.tool} writes it.")
            if sample.get("epoch", 1) != 1:
                raise InputError(f"{place}: the log has several epochs, and a score takes one reply for each row.")
            kept = {key: sample.get(key) for key in _KEPT}
            rows.append(Record(_resolved(kept, sample.get("attachments") or {}), place))
        if not rows:
            raise InputError(f"{self.path} holds no samples.", remedy=f"Run {self.tool} without --no-log-samples.")
        return rows

    def _samples(self) -> Iterator[tuple[str, Any]]:
        content = read_bytes(self.path)
        if not content.startswith(b"PK"):
            log = parse_json(gunzip(content, self.path), self.path)
            samples = log.get("samples") if isinstance(log, dict) else None
            yield from ((f"{self.path}, sample {number}", sample) for number, sample in enumerate(samples or [], 1))
            return
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                # A sample that was tried again is written again, under the same name.
                members = {
                    m.filename: m for m in archive.infolist() if m.filename.startswith("samples/") and m.file_size
                }
                for name, member in members.items():
                    refuse_expansion(self.path, member.file_size, member.compress_size)
                    unpacked = _unzstd(content, member) if member.compress_type == _ZSTANDARD else archive.read(member)
                    yield f"{self.path}, {name}", parse_json(unpacked, f"{self.path}, {name}")
        except (zipfile.BadZipFile, zlib.error, OSError, EOFError, struct.error, NotImplementedError) as error:
            raise InputError(f"{self.path} is not a readable log ({error}).", remedy="Fetch it again.") from None

    def convert(self, sample: Record) -> dict[str, Any]:
        output = sample["output"] or {}
        return {
            **{key: sample[key] for key in ("id", "choices", "target", "metadata") if sample[key] is not None},
            "prompt": message_text(sample["messages"] or sample["input"]),
            "model": output.get("model"),
            **output_fields(output, sample["error"]),
        }


def _unzstd(content: bytes, member: zipfile.ZipInfo) -> bytes:
    import pyarrow

    start = member.header_offset + 30 + sum(struct.unpack_from("<HH", content, member.header_offset + 26))
    packed = pyarrow.BufferReader(content[start : start + member.compress_size])
    unpacked: bytes = pyarrow.CompressedInputStream(packed, "zstd").read(member.file_size)
    if zlib.crc32(unpacked) != member.CRC:
        raise zipfile.BadZipFile(f"{member.filename} is damaged")
    return unpacked


def _resolved(value: Any, attachments: dict[str, str]) -> Any:
    """Long texts are stored apart, under a hash. Embedded audio is dropped."""
    if isinstance(value, dict):
        return {key: _resolved(inner, attachments) for key, inner in value.items()}
    if isinstance(value, list):
        return [_resolved(inner, attachments) for inner in value]
    if isinstance(value, str) and value.startswith(_ATTACHMENT):
        value = attachments.get(value.removeprefix(_ATTACHMENT), value)
    return "" if isinstance(value, str) and value.startswith("data:audio/") else value
