"""Predictions and references as JSON text, the one shape that `evaluate`'s Arrow buffer never refuses."""

from __future__ import annotations

import json
import os
import tempfile
import uuid
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import datasets

from earmark.errors import InputError


def reference_rows(references: Any, columns: Collection[str]) -> list[dict[str, Any]]:
    """The wanted columns of a dataset, a batch or a list of rows, with no audio decoded."""
    if isinstance(references, (datasets.DatasetDict, datasets.IterableDatasetDict)):
        references = references["test"]
    if isinstance(references, datasets.Dataset):
        wanted = [column for column in references.column_names if column in columns]
        return list(references.select_columns(wanted).with_format("arrow")[:].to_pylist())
    if isinstance(references, datasets.IterableDataset) and references.features:
        references = references.decode(False)
    elif hasattr(references, "to_dict"):  # a pandas table
        references = references.to_dict("records")
    elif isinstance(references, Mapping):
        wanted = [column for column in references if column in columns]
        cells = zip(*(references[column] for column in wanted), strict=True)
        references = [dict(zip(wanted, values, strict=True)) for values in cells]
    rows = []
    for number, row in enumerate(references, 1):
        if not isinstance(row, Mapping):
            raise InputError(
                f"references, row {number}: {str(row)[:40]!r} is not a row.", remedy="Pass the dataset or its rows."
            )
        rows.append({column: row[column] for column in row if column in columns})
    return rows


class Packer:
    """Writes values as JSON. Audio in them is replaced by the path of a file that holds it."""

    def __init__(self, scratch: str) -> None:
        self.scratch = scratch
        self.folder: Path | None = None

    def pack(self, values: Iterable[Any]) -> list[str]:
        return [json.dumps(self._portable(value), default=_plain) for value in values]

    def _portable(self, value: Any) -> Any:
        if hasattr(value, "get_all_samples"):  # torchcodec's decoder
            value = {"array": value["array"], "sampling_rate": value["sampling_rate"]}
        if isinstance(value, list):
            return [self._portable(inner) for inner in value]
        if not isinstance(value, Mapping):
            return value
        if "array" in value and "sampling_rate" in value:
            from earmark.datasets_scripts.audio_fallback import encode_example

            value = encode_example(None, value)
        if set(value) == {"bytes", "path"}:
            return value["path"] if value["bytes"] is None else self._spool(value["bytes"])
        return {key: self._portable(inner) for key, inner in value.items()}

    def _spool(self, content: bytes) -> str:
        if self.folder is None or not self.folder.exists():
            self.folder = Path(tempfile.mkdtemp(prefix="audio-", dir=self.scratch))
        path = self.folder / f"{uuid.uuid4().hex}.wav"
        path.write_bytes(content)
        return str(path)


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise InputError(f"A {type(value).__name__} cannot be scored.", remedy="Pass text, numbers, lists and dicts.")
