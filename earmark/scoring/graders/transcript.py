"""Grading a transcript by its edits from the reference."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from earmark.core.example import Example
from earmark.core.grader import Grader, Grading
from earmark.core.reply import Reply
from earmark.core.verdict import Verdict
from earmark.scoring.extract.unwrap import without_thoughts

Normaliser = Literal["english", "basic", "none"]
# The default outside English. Whisper's `basic` deletes vowel signs, so a wrong Hindi or Thai word would pass.
KEEPING_MARKS = "basic+marks"


@cache
def _normaliser(name: str) -> Callable[[str], str]:
    from whisper_normalizer.basic import BasicTextNormalizer
    from whisper_normalizer.english import EnglishTextNormalizer

    normalisers: dict[str, Callable[[str], str]] = {
        "english": EnglishTextNormalizer(),
        "basic": BasicTextNormalizer(),
        KEEPING_MARKS: BasicTextNormalizer(preserve_marks=True),
        "none": str,
    }
    return normalisers[name]


@dataclass(frozen=True)
class Edits(Grader):
    """Counts the substitutions, deletions and insertions of words, or of characters. No reply deletes them all."""

    normaliser: str = "english"
    by_character: bool = False

    def read(self, example: Example, reply: Reply, verdict: Verdict, grading: Grading) -> None:
        from rapidfuzz.distance import Levenshtein

        if verdict.status == "failed":
            return
        normalise = _normaliser(self.normaliser)
        wanted, said = normalise(example.reference or "").split(), normalise(without_thoughts(reply.text or "")).split()
        verdict.gold = " ".join(wanted)
        if verdict.status == "unread" and (said or not wanted):
            verdict.status, verdict.read, verdict.reason = "read", " ".join(said), "edit distance"
        units = [list("".join(words)) if self.by_character else words for words in (wanted, said)]
        errors, length = Levenshtein.distance(*units), len(units[0])
        verdict.points = 1 - errors / max(length, 1)  # below zero, more was inserted than was right
        verdict.detail.update(errors=errors, length=length)

    def setup(self) -> dict[str, Any]:
        return {"normaliser": self.normaliser, "unit": "character" if self.by_character else "word"}
