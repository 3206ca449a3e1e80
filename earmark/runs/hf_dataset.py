"""Running on a `datasets.Dataset` that the user has filtered or changed. It is read without importing `datasets`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from earmark.benchmarks.base import Benchmark
from earmark.benchmarks.registry import BENCHMARKS, load_benchmark
from earmark.errors import InputError
from earmark.loaders.clips import BytesClip, FileClip, clips_in
from earmark.loaders.tables import Record
from earmark.loaders import Row
from earmark.support.storage import digest


def is_dataset(given: Any) -> bool:
    return type(given).__module__.startswith("datasets.")


def _with_clips(value: Any) -> Any:
    if isinstance(value, list):
        return [_with_clips(inner) for inner in value]
    if not isinstance(value, dict):
        return value
    if value.keys() == {"bytes", "path"}:
        return (
            FileClip(Path(value["path"]))
            if value["bytes"] is None
            else BytesClip(value["bytes"], value["path"] or "audio")
        )
    if {"array", "sampling_rate"} <= value.keys():  # as `map` leaves audio when it loses the column's feature
        import numpy as np

        from earmark.loaders.audio import wav_bytes

        return BytesClip(wav_bytes(np.asarray(value["array"], np.float32).T, value["sampling_rate"], as_float=True))
    return {key: _with_clips(inner) for key, inner in value.items()}


@dataclass(frozen=True)
class GivenRows:
    benchmark: Benchmark
    dataset: Any

    @classmethod
    def of(cls, dataset: Any, name: str | None, config: str | None) -> GivenRows:
        if isinstance(dataset, dict) and len(dataset) == 1:
            [dataset] = dataset.values()
        if not (
            is_dataset(dataset) and hasattr(dataset, "select_columns") and hasattr(dataset, "num_rows")
        ) or isinstance(dataset, dict):
            raise InputError(
                f"A run cannot take a {type(dataset).__name__}.", remedy="Give one split, loaded without streaming."
            )
        if dataset.format["type"] == "custom":
            raise InputError(
                "This Dataset has a transform, which a run would not apply.", remedy="Make its changes with `map`."
            )
        loaded_as = dataset.info.dataset_name
        if name is None and not (loaded_as and loaded_as in BENCHMARKS):
            raise InputError(
                'This Dataset does not say which benchmark it is. Call earmark.run("mmsu", ..., dataset=...).'
            )
        is_as_loaded = name is None or name.lower() == loaded_as
        return cls(
            load_benchmark(name or loaded_as, config or (dataset.info.config_name if is_as_loaded else None)), dataset
        )

    @property
    def sampling_rate(self) -> int | None:
        """What `cast_column` asked for. The stored audio is still at its own rate."""
        return getattr(self.dataset.features.get("audio"), "sampling_rate", None)

    @property
    def loaded_rows(self) -> int:
        """How many rows it had before any were filtered out."""
        return sum(split.num_examples for split in (self.dataset.info.splits or {}).values())

    def _records(self, *more: str) -> Iterator[Record]:
        wanted = {"uid", "prompt", "is_sample", *self.benchmark.columns, *more}
        table = self.dataset.select_columns([name for name in self.dataset.column_names if name in wanted])
        cells = (cells for batch in table.with_format("arrow").iter(16) for cells in batch.to_pylist())
        for number, row in enumerate(cells, 1):
            yield Record({"id": str(number), **_with_clips(row)}, f"the Dataset, row {number}")

    def __iter__(self) -> Iterator[Row]:
        sounds = [name for name, feature in self.dataset.features.items() if type(feature).__name__ == "Audio"]
        for record in self._records("audio", *sounds):
            row = {
                **self.benchmark.reference(record),
                **dict.fromkeys(sounds),
                **{key: value for key, value in record.items() if clips_in(value)},
            }
            row.update(
                {key: record[key] for key in ("uid", "prompt") if record.get(key)},
                is_sample=bool(record.get("is_sample")),
            )
            yield row if clips_in(row) else {**row, "audio": None, "absent": f"{record.where} has no audio."}

    def own_prompts(self) -> str | None:
        """A hash of the prompts that are not the benchmark's; None if all are."""
        own = [
            r["prompt"]
            for r in self._records()
            if r.get("prompt") and r["prompt"] != self.benchmark.reference(r)["prompt"]
        ]
        return digest(own) if own else None
