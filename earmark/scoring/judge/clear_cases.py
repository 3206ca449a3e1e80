"""The bundled cases whose verdicts are plain to see, as the judge gets them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from earmark.core.grader import Case
from earmark.loaders.audio import wav_bytes
from earmark.loaders.clips import BytesClip, Clip
from earmark.loaders.humdial.words import Word, as_transcript
from earmark.models.duplex.baseline import canned_reply
from earmark.models.duplex.speech import RATE

FOLDER = Path(__file__).parent / "cases"
_SECONDS_PER_WORD = 0.3


@dataclass(frozen=True)
class ClearCase:
    case: Case
    right: Mapping[str, Sequence[str | int]]  # for each labelled key of the ruling, the values that agree


def prompt_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.yaml"))


def clear_cases(prompt: str) -> list[ClearCase]:
    listed = yaml.safe_load((FOLDER / f"{prompt}.yaml").read_text(encoding="utf-8"))
    cases = []
    for own in listed["cases"]:
        facts = {**listed["facts"], **own}
        right, audio = facts.pop("right"), _sound(facts.pop("sound")) if "sound" in facts else None
        facts = _transcripts(facts) if "event" in facts else facts
        cases.append(ClearCase(Case(prompt, facts, listed["fields"], audio), right))
    return cases


def _transcripts(lines: Mapping[str, str]) -> dict[str, Any]:
    def spoken(name: str, start: float) -> list[Word]:
        words = lines[name].split() if lines[name].isascii() else list(lines[name])
        times = start + _SECONDS_PER_WORD * np.arange(len(words) + 1)
        return [Word(word, float(times[i]), float(times[i + 1])) for i, word in enumerate(words)]

    question = spoken("question", 0.5)
    opening = spoken("opening", question[-1].end + 0.6)
    event = spoken("event", opening[-1].end - 0.3)
    sides = {
        "input_clean": question,
        "input_noisy": question + event,
        "output_clean": opening + spoken("rest", opening[-1].end + 0.3),
        "output_noisy": opening + spoken("after", event[-1].end + 0.6),
    }
    return {name: as_transcript(words) for name, words in sides.items()}


def _sound(treatment: str) -> Clip:
    voice = canned_reply()
    times = np.arange(len(voice)) / RATE
    treated = {
        "clean": voice,
        "softer": 0.7 * voice,
        "padded": np.pad(voice, RATE // 4),
        "overdriven": 0.5 * np.sign(voice),
        "chopped": np.clip(8 * voice, -0.7, 0.7) * (times % 0.08 < 0.03),
        "buzzing": np.repeat(voice[::12], 12)[: len(voice)] * np.sign(np.sin(2 * np.pi * 70 * times)),
    }
    return BytesClip(wav_bytes(treated[treatment], RATE), "reply.wav")
