"""The audio of a report's rows, as much of it as a budget allows."""

from __future__ import annotations

import base64
from collections.abc import Iterator, Sequence
from itertools import zip_longest

import numpy as np

from earmark.benchmarks.base import Evaluation
from earmark.errors import InputError, Message
from earmark.loaders.audio import encoded, load_mono, resample, wav_bytes
from earmark.loaders.clips import BytesClip, Clip
from earmark.loaders import Row
from earmark.verdicts import group_by

_LONGEST_CLIP_SECONDS = 60
_MP3_RATES = (8000, 16_000, 24_000, 32_000, 48_000)
_SMALL_WAV_BYTES = 24_000


def _playable(clip: Clip) -> tuple[str, int]:
    """A data URL that any browser plays, and its rate: MP3, unless the WAV is small anyway."""
    samples, rate = load_mono(clip)
    new_rate = next((known for known in _MP3_RATES if known >= rate), _MP3_RATES[-1])
    samples = resample(samples[: _LONGEST_CLIP_SECONDS * rate], rate, new_rate)
    if not len(samples):
        raise InputError(f"{clip.name} is empty")
    samples = samples / max(np.float32(1), abs(samples).max())
    content, kind = wav_bytes(samples, new_rate), "wav"
    if len(content) > _SMALL_WAV_BYTES:
        content, kind = encoded(samples, new_rate, "MP3"), "mpeg"
    return f"data:audio/{kind};base64,{base64.b64encode(content).decode()}", new_rate


class Sounds:
    """`of_rows` has, by a run's place and a uid, the places in `clips` of the row's recordings."""

    def __init__(self, evaluations: Sequence[Evaluation], budget_bytes: int, embeds_restricted: bool) -> None:
        self.room, self.embeds_restricted = budget_bytes, embeds_restricted
        self.notes: dict[str, None] = {}
        self.clips: list[tuple[str, int]] = []
        self.of_rows: dict[tuple[int, str], dict[str, int]] = {}
        self._numbers: dict[str, int] = {}
        # Runs and tasks take turns, so that the budget is spread over all of them.
        queues = [self._candidates(number, evaluation) for number, evaluation in enumerate(evaluations)]
        for key, recordings in (candidate for turn in zip_longest(*queues) for candidate in turn if candidate):
            if self.room <= 0:
                break
            numbers = {label: self._embed(clip) for label, clip in recordings.items()}
            if found := {label: number for label, number in numbers.items() if number is not None}:
                self.of_rows[key] = found

    def _candidates(self, number: int, evaluation: Evaluation) -> Iterator[tuple[tuple[int, str], dict[str, Clip]]]:
        benchmark = evaluation.benchmark
        rows = self._rows_with_audio(evaluation) if self.room > 0 else {}
        tasks = [
            sorted(group, key=lambda verdict: verdict.points)
            for group in group_by(evaluation.verdicts, lambda v: v.task).values()
        ]
        for verdict in (verdict for turn in zip_longest(*tasks) for verdict in turn if verdict):
            row = rows.get(verdict.uid, {})
            if row and not (
                self.embeds_restricted or evaluation.result["sample"] or benchmark.may_redistribute(verdict.task)
            ):
                said = f"The audio of {benchmark.task_label(verdict.task)} may not be redistributed and is left out."
                self.notes[Message(said, "For your own use, add --restricted-audio.")] = None
                row = {}
            yield (number, verdict.uid), dict(benchmark.recordings(row, verdict))

    def _rows_with_audio(self, evaluation: Evaluation) -> dict[str, Row]:
        if evaluation.source is None:
            self.notes[Message("Some runs have no input audio here.", "Add --data DIR to hear it.")] = None
            return {}
        try:
            return {row["uid"]: row for row in evaluation.benchmark.listed_rows(evaluation.source)}
        except InputError as error:
            self.notes[f"The input audio of {evaluation.name} is not at hand: {error.message}"] = None
            return {}

    def _embed(self, clip: Clip) -> int | None:
        try:
            loaded = BytesClip(clip.read(), clip.name)
            if loaded.stamp() not in self._numbers:
                url, rate = _playable(loaded)
                self.room -= len(url)
                if self.room < 0:
                    return None
                self._numbers[loaded.stamp()] = len(self.clips)
                self.clips.append((url, rate))
        except InputError:
            self.notes["Some clips are missing or unreadable; `earmark check` names them."] = None
            return None
        return self._numbers[loaded.stamp()]
