"""What every builder shares: a benchmark's rows as a `test` split, cached by what the files hold."""

from __future__ import annotations

import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import datasets

from earmark.benchmarks.base import Part
from earmark.benchmarks.registry import benchmark_class, load_benchmark
from earmark.datasets_scripts.audio_fallback import install_if_needed
from earmark.errors import EarmarkError, InputError
from earmark.loaders.clips import fetch_ahead, map_clips
from earmark.loaders import Row
from earmark.support.storage import digest

_STOCK_ARGUMENTS = frozenset(inspect.signature(datasets.DatasetBuilder.__init__).parameters)


@dataclass
class StampedConfig(datasets.BuilderConfig):
    stamp: str | None = None


def configs(names: Iterable[str]) -> list[StampedConfig]:
    return [StampedConfig(name=name) for name in names]


def texts(*columns: str) -> dict[str, Any]:
    return {column: datasets.Value("string") for column in columns}


class BenchmarkBuilder(datasets.GeneratorBasedBuilder, ABC):
    BUILDER_CONFIG_CLASS = StampedConfig
    DEFAULT_WRITER_BATCH_SIZE = 16  # rows can hold many megabytes of signal

    def __init__(self, *, benchmark: str, **given: Any) -> None:
        install_if_needed()
        stock = {name: given.pop(name) for name in list(given) if name in _STOCK_ARGUMENTS}
        if stock.pop("data_files", None):
            raise InputError(f"{benchmark} does not take data_files.", remedy="Give its folder as data_dir.")
        self.benchmark = load_benchmark(benchmark, stock.get("config_name"))
        given.update(data_dir=stock.pop("data_dir", None), token=stock.get("token"), cache_dir=stock.get("cache_dir"))
        self.source = self.benchmark.take_source(given)
        self.prepare(given)
        self.benchmark.refuse_unknown(given)
        self.parts = self.benchmark.parts(self.source)
        if not self.parts:
            raise InputError(f"{self.benchmark.label} has no rows for these filters.")
        stock["config_name"] = self.benchmark.config
        super().__init__(**stock, stamp=digest([self.source.sample, [part.stamp for part in self.parts]]))

    def prepare(self, given: dict[str, Any]) -> None:
        """Act on arguments that only `load_dataset` takes, removing them from `given`."""

    @abstractmethod
    def columns(self) -> dict[str, Any]:
        """Upstream's columns, and any of ours besides `uid`, `prompt`, `audio` and `is_sample`."""

    def example(self, row: Row) -> Row:
        """A loader's row in the form that `columns` declares."""
        return row

    def source_rows(self) -> Iterator[Row]:
        return self.source.mark(row for part in self.parts for row in part.load())

    def portable_features(self) -> datasets.Features:
        """The columns of an export, which may use no feature of our own."""
        return self.info.features

    def portable_example(self, row: Row) -> Row:
        """A row of an export, with its audio embedded and no path of this machine."""
        embedded: Row = map_clips(self.example(row), lambda clip: {"bytes": clip.read(), "path": clip.file_name()})
        return embedded

    def _info(self) -> datasets.DatasetInfo:
        ours = {**texts("prompt"), "audio": datasets.Audio(), "is_sample": datasets.Value("bool")}
        return datasets.DatasetInfo(
            description=("Earmark's bundled sample, not the benchmark: " if self.source.sample else "")
            + self.benchmark.label,
            features=datasets.Features({**texts("uid"), **self.columns(), **ours}),
            homepage=self.benchmark.homepage,
            license=self.benchmark.licence,
            citation=self.benchmark.citation,
        )

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        return [datasets.SplitGenerator(name=datasets.Split.TEST, gen_kwargs={"parts": self.parts})]

    def _generate_examples(self, parts: list[Part]) -> Iterator[tuple[str, Row]]:
        install_if_needed()  # a worker process may have started afresh
        for part in parts:
            rows = list(self.source.mark(part.load()))
            fetch_ahead(rows)
            for row in rows:
                example = map_clips(self.example(row), lambda clip: clip.encoded())
                yield row["uid"], {column: example.get(column) for column in self.info.features}

    def download_and_prepare(self, *args: Any, **settings: Any) -> None:
        try:
            super().download_and_prepare(*args, **settings)
        except datasets.exceptions.DatasetGenerationError as error:
            if isinstance(error.__cause__, EarmarkError):  # ours names the file; the wrapper does not
                raise error.__cause__ from None
            raise


def find_builder(benchmark: str) -> type[BenchmarkBuilder]:
    module = import_module(benchmark_class(benchmark).builder)
    own = (found for found in vars(module).values() if isinstance(found, type) and found.__module__ == module.__name__)
    return next(found for found in own if issubclass(found, BenchmarkBuilder))
