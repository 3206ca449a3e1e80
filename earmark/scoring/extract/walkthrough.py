"""Replies that go through the options one by one. To be on that list is not to be chosen."""

from __future__ import annotations

from typing import NamedTuple

from earmark.scoring.extract import cues
from earmark.scoring.extract.patterns import Lazy
from earmark.scoring.extract.prose import Prose, Reading

# An item runs to the end of its line, and over the indented lines or sub-items below it.
_REST_OF_ITEM = Lazy(r"[^\n]*(?:(?:(?<=:)\n|\n[ \t*•-])[^\n]*){0,8}")
_SUMS_UP = Lazy(r"(?<=[.。] )(?:Therefore|Thus|Hence|So|Overall)\b|所以|因此|综上")
_APPROVES = Lazy(
    r"\b(?:yes|correct|fits?|match(?:es)?|aligns?|consistent|best|most likely)\b|[✓✔✅]|符合|正确", ignore_case=True
)
_REJECTS = Lazy(r"\b(?:wrong|incorrect|inconsistent|absent|too|opposite|contradicts?)\b|[✗✘❌]|错|不", ignore_case=True)


class Item(NamedTuple):
    position: int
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
    positions = list(heads.values())
    starts = [prose.starts[position] for position in positions]
    rest = _REST_OF_ITEM.match(prose.text, starts[-1])
    end = rest.end() if rest else len(prose.text)
    summary = _SUMS_UP.search(prose.text, starts[-1], end)
    return list(map(Item, positions, starts, [*starts[1:], summary.start() if summary else end]))


def read_verdicts(prose: Prose, items: list[Item]) -> Reading | None:
    """The one option that its item approves, when every other item rejects its own."""
    remarks = [(item, prose.text[prose.mentions[item.position].end : item.end]) for item in items]
    left = [(item, remark) for item, remark in remarks if not (_REJECTS.search(remark) or cues.has_negation(remark))]
    if len(left) == 1 and _APPROVES.search(left[0][1]):
        return prose.commit(left[0][0].position, "only option approved")
    return None
