"""The perturbation that gives a row another row's audio."""

from __future__ import annotations

import random
from collections.abc import Iterable
from contextlib import suppress

from earmark.errors import InputError, UnsuitedError
from earmark.loaders import Row
from earmark.loaders.audio import fit_to_send
from earmark.loaders.clips import Clip
from earmark.perturbations import Perturbation


class OtherAudio(Perturbation):
    """Replaces the audio with another row's.

    A clip of the same task where there is one, so that only the content is wrong and not the kind of sound.
    """

    form = "other_audio"

    def refusal(self) -> str | None:
        return "it is scored by what is heard in the input" if self.benchmark.grader.hears else None

    def prepare(self, rows: Iterable[Row]) -> None:
        self.by_task: dict[str, list[Clip]] = {}
        for row in rows:
            if isinstance(row.get("audio"), Clip):
                self.by_task.setdefault(self.benchmark.example(row).task, []).append(row["audio"])
        self.all = [clip for clips in self.by_task.values() for clip in clips]
        if len(self.all) < 2:
            raise UnsuitedError(
                f"other_audio needs two or more rows with one clip each, which {self.benchmark.label} lacks."
            )

    def apply(self, row: Row) -> Row:
        own, generator = row["audio"].read(), random.Random(self.seed_for(row))
        for clips in (self.by_task.get(self.benchmark.example(row).task, []), self.all):
            start = generator.randrange(len(clips) or 1)
            for clip in (clips[(start + step) % len(clips)] for step in range(len(clips))):
                with suppress(InputError):  # a damaged clip fails its own row, and no other
                    if fit_to_send(clip.read(), clip.name)[0] != own:  # rows may share a recording, under any name
                        return {**row, "audio": clip}
        raise InputError("every row has this same audio, so there is no other to give it")
