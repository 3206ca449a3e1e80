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

Normaliser = Literal["english", "basic", "none"]


@cache
def _normaliser(name: Normaliser) -> Callable[[str], str]:
    from whisper_normalizer.basic import BasicTextNormalizer
    from whisper_normalizer.english import EnglishTextNormalizer

    normalise: Callable[[str], str] = {"english": EnglishTextNormalizer(), "basic": BasicTextNormalizer()}.get(
        name, str
    )
    return normalise


@dataclass(frozen=True)
class Edits(Grader):
    """Counts the substitutions, deletions and insertions of words, or of characters. No reply deletes them all."""

    normaliser: Normaliser = "english"
    by_character: bool = False

    def read(self, example: Example, reply: Reply, verdict: Verdict, grading: Grading) -> None:
        from rapidfuzz.distance import Levenshtein

        if verdict.status == "failed":
            return
        wanted, said = (_normaliser(self.normaliser)(text or "").split() for text in (example.reference, reply.text))
        verdict.gold = " ".join(wanted)
        if verdict.status == "unread" and (said or not wanted):
            verdict.status, verdict.read, verdict.reason = "read", " ".join(said), "edit distance"
        units = [list("".join(words)) if self.by_character else words for words in (wanted, said)]
        errors, length = Levenshtein.distance(*units), len(units[0])
        verdict.points = max(0.0, 1 - errors / max(length, 1))
        verdict.detail.update(errors=errors, length=length)

    def setup(self) -> dict[str, Any]:
        return {"normaliser": self.normaliser, "unit": "character" if self.by_character else "word"}
