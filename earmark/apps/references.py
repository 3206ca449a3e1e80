"""Where the true answers for an upload come from."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from earmark.apps.hub_metadata import MetadataSource
from earmark.benchmarks.base import Benchmark
from earmark.errors import InputError, Message
from earmark.evaluation.predictions import Predictions
from earmark.exports.answer_keys import read_references
from earmark.loaders.source import Source
from earmark.loaders import Row

# The page's choices under "Score against", which are also the values of the API's `against`.
FITTING = "Whatever fits my file"
OWN = "The answers in my file"
PUBLISHED = "The published benchmark"
HOSTED = "This server's copy of the data"
SAMPLE = "The bundled sample"

_WITH_ANSWERS = "upload a file that holds its own true answers"


@dataclass(frozen=True)
class Reference:
    kind: str
    described: str
    rows: list[Row] | None = None  # None where each prediction holds its own answer


OWN_ANSWERS = Reference(OWN, "the answers in your file, which are not checked against the benchmark's")


class Library:
    """The data that a server can reach, each loaded at most once for an upload."""

    def __init__(self, hosted: Mapping[str, Path]) -> None:
        self.hosted = hosted
        self._faults: dict[tuple[str, str, str], InputError] = {}
        self._loaded: dict[tuple[str, str, str], Reference] = {}

    def real_kinds(self, benchmark: Benchmark) -> list[str]:
        """Where the benchmark itself may be had, nearest first."""
        return [HOSTED] * (benchmark.name in self.hosted) + [PUBLISHED] * bool(benchmark.hub_id)

    def failed_to_fetch(self, benchmark: Benchmark) -> bool:
        return bool(benchmark.hub_id) and (benchmark.name, benchmark.config, PUBLISHED) in self._faults

    def load(self, benchmark: Benchmark, kind: str, options: Mapping[str, Any]) -> Reference:
        key = (benchmark.name, benchmark.config, kind)
        if key not in self._loaded and key not in self._faults:
            try:
                self._loaded[key] = self._load(benchmark, kind, options)
            except InputError as error:
                self._faults[key] = error
        if key in self._faults:
            raise self._faults[key]
        return self._loaded[key]

    def _load(self, benchmark: Benchmark, kind: str, options: Mapping[str, Any]) -> Reference:
        if kind == SAMPLE and benchmark.has_sample:
            source = Source(sample=True, options=options)
            rows = list(source.mark(benchmark.references(source)))
            return Reference(kind, "Earmark's bundled sample, which is not the benchmark", rows)
        if kind not in self.real_kinds(benchmark):
            raise unavailable(benchmark, kind)
        try:
            if kind == HOSTED:
                rows = read_references(benchmark, self.hosted[benchmark.name], options)
                return Reference(kind, "this server's copy of the data", rows)
            source = MetadataSource(options=options)
            rows = list(source.mark(benchmark.references(source)))
        except (InputError, OSError) as error:
            logging.getLogger(__name__).warning("%s: %s", benchmark.label, Message.of(error).cause)  # for the host
            if kind == HOSTED:
                raise unavailable(benchmark, kind) from None
            raise InputError(
                f"This server could not fetch the true answers of {benchmark.label}: the Hugging Face Hub, or "
                "the authors' site, cannot be reached or did not send them.",
                remedy=f"Try again later, or {_WITH_ANSWERS}.",
            ) from None
        origin = ", ".join(f"{repo} at {commit[:7]}" for repo, commit in source.commits.items())
        return Reference(kind, f"the published benchmark ({origin or benchmark.homepage})", rows)


def data_options(predictions: Predictions) -> Mapping[str, Any]:
    """A run's switches and numbers. An option of text could name a repository or a file."""
    stored = predictions.run["data"]["options"] if predictions.run else {}
    harmless = {o.name: stored.get(o.name) for o in predictions.benchmark.options if o.kind in (bool, int)}
    return predictions.benchmark.take_options(harmless, "data")


def unavailable(benchmark: Benchmark, kind: str) -> InputError:
    causes = {
        HOSTED: f"This server has no copy of {benchmark.label}.",
        PUBLISHED: f"{benchmark.label} has no public data for this server to fetch.",
        SAMPLE: f"{benchmark.label} has no sample.",
    }
    return InputError(causes[kind], remedy=f"Choose something else under “Score against”, or {_WITH_ANSWERS}.")
