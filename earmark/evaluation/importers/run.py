"""Earmark's own run folders."""

from __future__ import annotations

from earmark.benchmarks.base import Benchmark
from earmark.benchmarks.registry import load_benchmark
from earmark.errors import name_some
from earmark.evaluation.folder import RunFolder
from earmark.evaluation.importers import Importer
from earmark.evaluation.predictions import Predictions


class RunImporter(Importer):
    """A run folder that Earmark wrote."""

    def matches(self) -> bool:
        return RunFolder.at(self.path) is not None

    def read(self) -> Predictions:
        return read_run(RunFolder.at(self.path) or RunFolder(self.path))


def read_run(folder: RunFolder, benchmark: Benchmark | None = None) -> Predictions:
    run = folder.manifest()
    place = {uid: index for index, uid in enumerate(run["uids"])}
    records = sorted(folder.records(run["reply_column"]), key=lambda record: place.get(record["uid"], len(place)))
    torn = f"{folder.predictions.path}: skipped torn or damaged line {name_some(folder.damaged_lines)}."
    benchmark = benchmark or load_benchmark(run["benchmark"], run["config"])
    return Predictions(benchmark, records, [folder.path], run["model"], [torn] if folder.damaged_lines else [], run)
