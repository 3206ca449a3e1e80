"""HPSU's 16 tasks, and where the answer to each comes from."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from earmark.loaders import Row
from earmark.loaders.hpsu.records import CATEGORIES, GRADED, MULTIPLE, SINGLE, YES_NO
from earmark.loaders.tables import fold_key
from earmark.support.storage import digest


class Task(NamedTuple):
    category: str
    rule: str
    label: str | None = None  # the user's label that answers it
    finding: str | None = None  # or what the fusion decided; else the text model writes its options
    needs: str | None = None  # the finding that must be `yes`, or `frames`


_SOCIAL, _RECOGNITION, _REASONING, _NONVERBAL, _DISCOURSE = CATEGORIES
TASKS = {
    "Accent": Task(_SOCIAL, SINGLE, label="accent"),
    "Age": Task(_SOCIAL, SINGLE, label="age"),
    "Gender": Task(_SOCIAL, SINGLE, label="gender"),
    "Emotion Intensity": Task(_RECOGNITION, SINGLE, finding="intensity"),
    "Emotions": Task(_RECOGNITION, MULTIPLE),
    "Main Emotion": Task(_RECOGNITION, GRADED),
    "Emotion Shift Easy": Task(_REASONING, SINGLE, finding="emotion_shift"),
    "Emotion Shift Hard": Task(_REASONING, GRADED, needs="emotion_shift"),
    "Mismatch Easy": Task(_REASONING, SINGLE, finding="mismatch"),
    "Mismatch Hard": Task(_REASONING, GRADED, needs="mismatch"),
    "Description": Task(_NONVERBAL, YES_NO),
    "Speech Style": Task(_NONVERBAL, GRADED),
    "Visual": Task(_NONVERBAL, GRADED, needs="frames"),
    "Intent": Task(_DISCOURSE, GRADED),
    "Scene": Task(_DISCOURSE, SINGLE, finding="scene"),
    "Subtext": Task(_DISCOURSE, YES_NO),
}
# Other spellings of each option, in the options' order. The decades are Common Voice's.
_SPELLINGS = {
    "Gender": ("male m man malemasculine 男 男性", "female f woman femalefeminine 女 女性"),
    "Age": (
        "childhood child 儿童",
        "adolescence adolescent teen teens teenager 青少年",
        "adulthood adult twenties thirties forties fourties fifties 成年",
        "olderadulthood olderadult elderly senior sixties seventies eighties nineties 老年",
    ),
}
_FIRST_YEARS = (13, 18, 60)  # of adolescence, adulthood and older adulthood
_MOST_YEARS = 120
_MOST_ACCENTS = 10


def written_by_model(clip: Row) -> list[str]:
    """The tasks whose options the text model is asked to write for this clip."""
    return [
        name
        for name, task in TASKS.items()
        if not (task.label or task.finding)
        and (task.needs is None or (clip.get("frames") if task.needs == "frames" else clip[task.needs] == "yes"))
    ]


def accents_by_language(clips: Iterable[Row]) -> dict[str, dict[str, str]]:
    """Each accent in its first spelling."""
    found: dict[str, dict[str, str]] = {}
    for clip in clips:
        if accent := clip["labels"].get("accent"):
            found.setdefault(clip["language"], {}).setdefault(fold_key(accent), accent)
    return found


def from_label(name: str, clip: Row, wording: Mapping[str, Any], accents: Mapping[str, str]) -> Sequence[str]:
    """The options, with the true one first. Raises ValueError with the reason if the label gives no question."""
    label = clip["labels"][TASKS[name].label]
    if name == "Accent":
        answer = accents[fold_key(label)]
        if not (others := sorted(set(accents.values()) - {answer}, key=lambda other: digest([clip["id"], other]))):
            raise ValueError(f"{label!r} is the only accent in this language, so there is no wrong option")
        return [answer, *others[: _MOST_ACCENTS - 1]]
    options = list(wording["options"][name])
    if (index := _option_index(name, label, options)) is None:
        raise ValueError(f"the label {label!r} is none of {', '.join(options)}")
    return [options.pop(index), *options]


def _option_index(name: str, label: str, options: Sequence[str] = ()) -> int | None:
    if name == "Age" and re.fullmatch(r"\d{1,3}([.,]\d+)?", label):
        years = float(label.replace(",", "."))
        # Tables write 0 or 999 for an age that nobody knows.
        return sum(years >= first for first in _FIRST_YEARS) if 0 < years <= _MOST_YEARS else None
    spelt = (index for index, known in enumerate(_SPELLINGS.get(name, ())) if fold_key(label) in known.split())
    worded = (index for index, option in enumerate(options) if fold_key(label) == fold_key(option))
    return next(worded, next(spelt, None))


def mean_the_same(label: str, one: str, other: str) -> bool:
    """Whether two values of a manifest's label, such as `F` and `female`, give one answer."""
    indices = {_option_index(label.capitalize(), value) for value in (one, other)}
    return fold_key(one) == fold_key(other) or (len(indices) == 1 and None not in indices)
