"""A real model's replies to the bundled samples, played back, so that the demo needs no download."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from typing import Any

from earmark.errors import FatalCallError, InputError, name_some
from earmark.loaders.source import SAMPLES
from earmark.models import Model, ModelSettings, Reply, Request
from earmark.support.storage import digest

RECORDED = SAMPLES / "recorded"
# Decoders differ in their last bits between machines, so audio is compared by measures and not by a hash.
_TOLERANCE = 1e-4


def marks_of(request: Request) -> dict[str, Any]:
    """What tells a request from another for the same row: a hash of its text, and measures of its sound."""
    from earmark.loaders.audio import load_mono

    measures: list[float] = []
    for clip in request.clips:
        samples, rate = load_mono(clip)
        measures += [len(samples) / rate, abs(samples).mean(), abs(samples[1:] - samples[:-1]).mean()]
    return {
        "text_hash": digest([[turn.role, turn.text] for turn in request.turns]),
        "sound_measures": [float(f"{measure:.7g}") for measure in measures],
    }


def _is_same(record: dict[str, Any], marks: dict[str, Any]) -> bool:
    then, now = record["sound_measures"], marks["sound_measures"]
    is_same_sound = len(then) == len(now) and all(
        math.isclose(a, b, rel_tol=_TOLERANCE) for a, b in zip(then, now, strict=True)
    )
    return is_same_sound and record["text_hash"] == marks["text_hash"]


class RecordedModel(Model):
    """Plays back the demo's recorded replies to the samples.

    It gives a reply only to the very request that it was recorded for.
    """

    form = "recorded:SPEC"

    @classmethod
    def open(cls, target: Any, settings: ModelSettings) -> Model:
        records = [
            json.loads(line) for path in sorted(RECORDED.rglob("*.jsonl")) for line in path.read_bytes().splitlines()
        ]
        if target not in (models := dict.fromkeys(record["model"] for record in records)):
            known = name_some(f"recorded:{model}" for model in models)
            raise InputError(f"No replies of {target!r} are recorded.", remedy=f"Use {known}.")
        return cls(target, [record for record in records if record["model"] == target])

    def __init__(self, spec: str, records: Sequence[dict[str, Any]]) -> None:
        self.spec, self.records = spec, records

    def answer(self, requests: Sequence[Request]) -> list[Reply]:
        return [self._reply(request) for request in requests]

    def _reply(self, request: Request) -> Reply:
        marks = marks_of(request)
        for record in self.records:
            if record["uid"] == request.uid and _is_same(record, marks):
                return Reply(record["prediction"], transcript=record.get("transcript"))
        raise FatalCallError(
            f"No reply was recorded to row {request.uid} as it is asked here. The recordings cover only the demo's "
            "samples, unchanged, with and without their audio.",
            remedy=f"To ask the model itself, use `--model {self.spec}`.",
        )
