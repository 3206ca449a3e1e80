"""Which benchmark an upload answers, and which data it is to be scored against."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from earmark.apps.fit import fits_loosely, share_of_ids
from earmark.apps.reading import Mixture, NoLayout, read_as, read_run, read_tables, with_replies
from earmark.apps.references import (
    FITTING,
    OWN,
    OWN_ANSWERS,
    PUBLISHED,
    SAMPLE,
    Library,
    Reference,
    data_options,
    unavailable,
)
from earmark.apps.tracks import is_tabular, track_of
from earmark.benchmarks.base import Benchmark
from earmark.errors import InputError, Message, name_some
from earmark.evaluation.folder import RunFolder
from earmark.evaluation.importers.recognition import refuse_stranger
from earmark.evaluation.predictions import FileHints, Predictions
from earmark.evaluation.stored.alone import is_self_contained
from earmark.loaders.tables import is_true
from earmark.loaders import Row


@dataclass(frozen=True)
class Match:
    predictions: Predictions
    reference: Reference
    known_by: str = ""  # how the benchmark was recognised, if it had to be
    notes: Sequence[Message] = ()


@dataclass(frozen=True)
class Recogniser:
    """Serves one upload. With one of `tracks`, there is only the data to find."""

    tracks: Sequence[Benchmark]
    against: str
    hints: FileHints
    library: Library

    def match(self, path: Path) -> Match:
        if folder := RunFolder.at(path):
            return replace(self._with_data(read_run(folder, self.tracks, self.hints)), known_by="as the run says")
        if len(self.tracks) == 1:
            refuse_stranger(predictions := read_as(self.tracks[0], path, self.hints))
            return self._with_data(predictions)
        fault = None
        try:
            told = read_tables(path, self.hints)
        except InputError as error:
            fault = None if "--benchmark" in error.message.flags or isinstance(error, NoLayout) else error
        else:
            track = track_of(self.tracks, told.benchmark.name, told.benchmark.config)
            if track and (is_tabular(track) if path.is_dir() else not track.scored_audio):
                return replace(self._with_data(told), known_by="recognised by its columns")
        readings, faults = [], []
        for track in self.tracks:
            try:
                readings.append(with_replies(read_as(track, path, self.hints)))
            except Mixture:
                raise
            except InputError as error:
                faults.append(error)
        if len(readings) == 1:
            return replace(self._with_data(readings[0]), known_by="recognised by its layout")
        if match := self._by_ids(readings):
            return replace(match, known_by="recognised by matching its rows to the data")
        if readings:
            raise fault or self._unrecognised(path, readings)
        raise fault or next((error for error in faults if not isinstance(error, NoLayout)), faults[0])

    def _with_data(self, predictions: Predictions) -> Match:
        benchmark = predictions.benchmark
        if self.against in (OWN, FITTING) and _has_answers(predictions):
            return Match(predictions, OWN_ANSWERS)
        if self.against == OWN:
            raise InputError(
                f"{predictions.paths[0]} does not hold the gold answers of {benchmark.label}.",
                remedy=f"Choose “{FITTING}” under “Score against”.",
            )
        if match := self._fitting(predictions):
            return match
        # No data has most of its ids. The join may still pair the rows by other means, and else says why not.
        fault = unavailable(benchmark, PUBLISHED)
        for kind in self._meant_kinds(predictions):
            try:
                return Match(predictions, self._load(predictions, kind))
            except InputError as error:
                fault = error
        raise fault

    def _by_ids(self, readings: Sequence[Predictions]) -> Match | None:
        def distance(predictions: Predictions) -> tuple[bool, bool]:
            """What is on this server is tried first, so that nothing is fetched without need."""
            return not self._fits(predictions, SAMPLE), predictions.benchmark.name not in self.library.hosted

        readings = sorted(readings, key=distance) if self.against != OWN else []
        loosely = (
            Match(predictions, self._load(predictions, kind))
            for predictions in readings
            for kind in self._meant_kinds(predictions)
            if fits_loosely(predictions, self._rows(predictions, kind))
        )
        match = next(filter(None, map(self._fitting, readings)), None) or next(loosely, None)
        if match and self.against == FITTING and _has_answers(match.predictions):
            return Match(match.predictions, OWN_ANSWERS)
        return match

    def _unrecognised(self, path: Path, readings: Sequence[Predictions]) -> InputError:
        cause = f"Neither the columns nor the ids of {path} show which benchmark it answers."
        if unfetched := [each.benchmark.title for each in readings if self.library.failed_to_fetch(each.benchmark)]:
            cause += (
                f" This server could not fetch the ids of {name_some(unfetched, 10)}: the Hugging Face Hub, or the "
                "authors' site, cannot be reached or did not send them."
            )
        return InputError(cause, remedy="Name it with --benchmark.")

    def _kinds(self, predictions: Predictions) -> Iterator[str]:
        """The data to try, in order. The sample comes last, as its ids may be real ones too."""
        benchmark = predictions.benchmark
        if self.against != FITTING:
            yield self.against
        elif _says_sample(predictions):
            yield SAMPLE
        else:
            # Where the real data is gigabytes of audio, it is not fetched for outputs that are the sample's.
            spares_hub = benchmark.scored_audio and not predictions.run and self._fits(predictions, SAMPLE)
            yield from (kind for kind in self.library.real_kinds(benchmark) if not (spares_hub and kind == PUBLISHED))
            yield from () if predictions.run else [SAMPLE]

    def _meant_kinds(self, predictions: Predictions) -> list[str]:
        """Those that may be used without an exact match of ids."""
        is_sample_meant = self.against == SAMPLE or _says_sample(predictions)
        return [kind for kind in self._kinds(predictions) if kind != SAMPLE or is_sample_meant]

    def _fitting(self, predictions: Predictions) -> Match | None:
        kind = next((kind for kind in self._kinds(predictions) if self._fits(predictions, kind)), None)
        if kind is None:
            return None
        notes = []
        if self.against == FITTING and not _says_sample(predictions) and self._fits(predictions, SAMPLE):
            notes.append(_SAMPLE_BY_IDS if kind == SAMPLE else _ALSO_THE_SAMPLES)
            notes += [_NOT_FETCHED] * self.library.failed_to_fetch(predictions.benchmark)
        return Match(predictions, self._load(predictions, kind), notes=notes)

    def _load(self, predictions: Predictions, kind: str) -> Reference:
        return self.library.load(predictions.benchmark, kind, data_options(predictions))

    def _rows(self, predictions: Predictions, kind: str) -> dict[str, Row]:
        try:
            return {row["uid"]: row for row in self._load(predictions, kind).rows or ()}
        except InputError:
            return {}

    def _fits(self, predictions: Predictions, kind: str) -> bool:
        """Whether the data has most of the file's ids. The sample must have them all."""
        share = share_of_ids(predictions, self._rows(predictions, kind))
        return share == 1 if kind == SAMPLE else share > 0.5


_ALSO_THE_SAMPLES = Message(
    "These ids are the benchmark's, and also those of Earmark's bundled sample.",
    f"If the replies are to the sample, choose “{SAMPLE}” under “Score against”.",
)
_SAMPLE_BY_IDS = Message(
    "Every id in the file is one of the bundled sample's, so it was scored against that.",
    "If the replies are to the real benchmark, choose its data under “Score against”.",
)
_NOT_FETCHED = Message("This server could not fetch the published benchmark, to see whether it has these ids too.")


def _has_answers(predictions: Predictions) -> bool:
    benchmark = predictions.benchmark
    return not benchmark.scored_audio and (bool(predictions.run) or is_self_contained(benchmark, predictions.records))


def _says_sample(predictions: Predictions) -> bool:
    if predictions.run:
        return bool(predictions.run["data"]["sample"])
    return any(is_true(record.get("is_sample")) for record in predictions.records)
