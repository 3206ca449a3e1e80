"""The audio of a report's rows, as much of it as a budget allows."""

from __future__ import annotations

import base64
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from earmark.core.example import Example
from earmark.core.result import Result
from earmark.core.verdict import group_by
from earmark.errors import InputError
from earmark.loaders.audio import encoded, load_mono, resample, wav_bytes
from earmark.loaders.clips import BytesClip, Clip
from earmark.loaders.source import Source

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

    def __init__(
        self, results: Sequence[Result], megabytes: float, embeds_restricted: bool, named: Source | None
    ) -> None:
        self.megabytes, self.room = megabytes, round(megabytes * 1e6)
        self.embeds_restricted, self.named = embeds_restricted, named
        self.notes: dict[str, None] = {}
        self.clips: list[tuple[str, int]] = []
        self.of_rows: dict[tuple[int, str], dict[str, int]] = {}
        self._numbers: dict[str, int] = {}
        self._loaded: dict[object, dict[str, Example]] = {}
        # Runs and tasks take turns, so that the budget is spread over all of them.
        queues = [self._candidates(number, run) for number, run in enumerate(results) if self.room > 0]
        for key, recordings in (candidate for turn in zip_longest(*queues) for candidate in turn if candidate):
            if self.room <= 0:
                break
            numbers = {label: self._embed(clip) for label, clip in recordings.items()}
            if found := {label: number for label, number in numbers.items() if number is not None}:
                self.of_rows[key] = found

    def _candidates(self, number: int, run: Result) -> Iterator[tuple[tuple[int, str], Mapping[str, Clip]]]:
        display, data = run.benchmark.display, self._data(run)
        tasks = [sorted(group, key=lambda verdict: verdict.points) for group in group_by(run.verdicts, "task").values()]
        for verdict in (verdict for turn in zip_longest(*tasks) for verdict in turn if verdict):
            example = data.get(verdict.uid)
            is_open = self.embeds_restricted or run["sample"] or run.benchmark.card.may_redistribute(verdict.task)
            if example and not is_open:
                said = f"The audio of {display.task_label(verdict.task)} may not be redistributed and is left out."
                self.notes[f"{said} For your own use, add --restricted-audio."] = None
            example = example if example and is_open else run.examples[verdict.uid]  # the system's speech may play
            yield (number, verdict.uid), display.graded(example, run.replies[verdict.uid], verdict).clips

    def _data(self, run: Result) -> dict[str, Example]:
        """The examples with their audio: from the data that the user named if it has them, or else the run's own."""
        manifest, note = run.run.manifest, "Some runs have no input audio here. Add --data DIR to hear it."
        own = manifest.data.source()
        if own and own.is_default and manifest.is_imported and not run.benchmark.data.is_local:
            own = None  # a prediction file is no reason to download the audio
        for source in filter(None, [self.named and replace(self.named, options=manifest.data.options), own]):
            try:
                if (key := (run.benchmark.data.rows, repr(source))) not in self._loaded:
                    self._loaded[key] = {example.id: example for example in run.benchmark.load(source)}
                if not self._loaded[key].keys().isdisjoint(run.examples):
                    return self._loaded[key]
            except InputError as error:
                note = f"The input audio of {run.name} is not at hand: {error}"
        self.notes[note] = None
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
