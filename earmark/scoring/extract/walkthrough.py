"""Replies that go through the options one by one. To be on that list is not to be chosen."""

from __future__ import annotations

from typing import NamedTuple

from earmark.scoring.extract.patterns import Lazy
from earmark.scoring.extract.prose import Prose

# An item runs to the end of its line, and over the indented lines or sub-items below it.
_REST_OF_ITEM = Lazy(r"[^\n]*(?:(?:(?<=:)\n|\n[ \t*•-])[^\n]*){0,8}")


class Item(NamedTuple):
    start: int
    end: int


def walkthrough(prose: Prose) -> list[Item]:
    """The lines that each open with another option, if there are several."""
    heads: dict[int | None, int] = {}
    for position, mention in enumerate(prose.mentions):
        if prose.opens_a_line(mention):
            if mention.option in heads and len(heads) > 1:
                break
            heads[mention.option] = position
    if len(heads) < 2:
        return []
    starts = [prose.starts[position] for position in heads.values()]
    rest = _REST_OF_ITEM.match(prose.text, starts[-1])
    end = rest.end() if rest else len(prose.text)
    return list(map(Item, starts, [*starts[1:], end]))
