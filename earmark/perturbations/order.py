"""Perturbations of the order of a question's options."""

from __future__ import annotations

import random
import re
from abc import abstractmethod
from collections.abc import Sequence

from earmark.loaders import Row
from earmark.perturbations import Perturbation

# "None of the above" speaks of the options before it, and "Both A and B" of their letters.
_SPEAKS_OF_THE_OTHERS = re.compile(
    r"\b(?:none|all|both|neither|either|any) (?:of )?(?:the |these |those )*"
    r"(?:above|options|choices|answers|others|listed|previous)\b"
    r"|^\W*(?:none|all|both|neither) of (?:these|those|them)\W*$|以上(?:都|皆|均|全|选项|答案)|上述",
    re.I,
)
_NAMES_LETTERS = re.compile(
    r"^\W*(?:(?i:both|neither|either|options?) )*\(?[A-J]\)?(?:\s*(?:,|and|or|nor|&|和)\s*)+\(?[A-J]\)?(?:\W|$)"
)


def movable(options: Sequence[str | None]) -> list[int]:
    """The places whose options mean the same anywhere."""
    if any(option and _NAMES_LETTERS.match(option) for option in options):
        return []
    return [
        place for place, option in enumerate(options) if option is not None and not _SPEAKS_OF_THE_OTHERS.search(option)
    ]


class OrderPerturbation(Perturbation):
    changes_audio = False

    def refusal(self) -> str | None:
        return None if self.benchmark.data.columns.options else "its rows are not questions with options"

    def apply(self, row: Row) -> Row:
        options = self.benchmark.example(row).options
        if not (places := movable(options)):
            return row
        moved = dict(zip(places, self.reorder(places, row), strict=True))
        order = [moved.get(place, place) for place in range(len(options))]
        before = row.get("option_order") or range(len(order))
        shown = self.benchmark.with_options(row, [options[place] for place in order])
        return {**shown, "option_order": [before[place] for place in order]}

    @abstractmethod
    def reorder(self, places: list[int], row: Row) -> list[int]: ...


class Shuffle(OrderPerturbation):
    """Puts each question's options in a random order."""

    form = "shuffle"

    def reorder(self, places: list[int], row: Row) -> list[int]:
        return random.Random(self.seed_for(row)).sample(places, len(places))


class Rotate(OrderPerturbation):
    """Moves each option K places down; the last ones come round to the top."""

    form = "rotate:K"
    parse = int

    def reorder(self, places: list[int], row: Row) -> list[int]:
        cut = -int(self.value) % len(places)
        return places[cut:] + places[:cut]
