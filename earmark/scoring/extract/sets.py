"""Which options a reply picks, when it may pick several."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

from earmark.loaders.prompts import LETTERS
from earmark.scoring.extract import commitment, cues, markers
from earmark.scoring.extract.mentions import all_mentions
from earmark.scoring.extract.patterns import Lazy
from earmark.scoring.extract.prose import Prose, read_whole
from earmark.scoring.extract.refusals import refusal_end
from earmark.scoring.extract.unwrap import unwrap
from earmark.scoring.extract.walkthrough import walkthrough
from earmark.scoring.extract.words import words

_SEPARATOR = Lazy(r"[,;、\n&]|\band\b|和|与|以及", ignore_case=True)
_LETTER_RUN = Lazy(r"[A-J]{1,10}|[A-Ja-j](?:[ ,;、/+]{1,3}[A-Ja-j]){1,9}")
_LIST_ENDS = Lazy(r"(?<!^[A-J\d])(?<!\n[A-J\d])\.(?:\s|$)|。|\n\n")
_WALKS_THROUGH = Lazy(r"\b(?:each|every) (?:option|choice|answer)|每个选项|各个?选项", ignore_case=True)
_HEDGE = Lazy(r"[)\"']? ?,? ?(?:or|或者?|还是) ?[(\"']?")


def read_choices(reply: str, options: Sequence[str], *, cut_off: bool = False) -> tuple[frozenset[int], str]:
    """The indices picked, empty if the reply cannot be read, and the rule that decided."""
    text, wrapper = unwrap(reply)
    cut_off = cut_off and (not wrapper or reply.rstrip().endswith(text[-20:]))
    announced = [
        marker for marker in markers.MARKER.finditer(text) if not markers.is_hypothetical(text, marker.start())
    ]
    if announced:
        stated = text[announced[-1].end() :].lstrip()
        if cut_off and (commitment.is_tentative(text, announced[-1].start()) or not _has_ended(stated)):
            return frozenset(), "cut off"
        picked, rule = _read_list(stated, options, is_stated=True)
        if picked or rule != "no option named":
            return picked, rule
    if cut_off:
        picked, rule = _read_list(text, options, is_stated=False)
        return (picked, rule) if rule == "letters" and _has_ended(text) else (frozenset(), "cut off")
    if refusal_end(text) is not None:
        return frozenset(), "declined"
    return (frozenset(), wrapper) if wrapper == "reasoning only" else _read_list(text, options, is_stated=False)


def _has_ended(text: str) -> bool:
    """Whether the list that opens a text is closed by a full stop or a blank line, so that it lost no item."""
    return bool(_LIST_ENDS.search(text))


def _read_list(text: str, options: Sequence[str], is_stated: bool) -> tuple[frozenset[int], str]:
    first_line = text.partition("\n")[0]
    bare = first_line[: cues.sentence_end(first_line, 0)].strip(" .。[]()\"'")
    if len(bare) > 1 and not read_whole(bare, options) and _LETTER_RUN.fullmatch(bare):
        picked = frozenset(LETTERS.index(letter) for letter in bare.upper() if letter in LETTERS)
        return (picked, "letters") if max(picked) < len(options) else (frozenset(), "letter not offered")
    if (whole := read_whole(text, options)) and whole.option is not None:
        return frozenset([whole.option]), whole.rule
    prose = Prose(text, options, all_mentions(text, options))
    count = len(prose.mentions)
    if is_stated and not re.match(r"[-*•]|\d\.|\(?[A-J][.)]", text):  # a sentence, not a list over several lines
        count = bisect_left(prose.starts, cues.sentence_end(text, 0))
    items = walkthrough(prose)
    is_a_review = items and _WALKS_THROUGH.search(text, 0, items[0].start)
    positions = prose.between(items[-1].end) if is_a_review and not is_stated else range(count)
    mentions = [prose.mentions[position] for position in prose.standing(positions)]
    if not mentions or cues.is_undecided(text[: mentions[-1].end]):
        return frozenset(), "no option named"
    if any(_HEDGE.fullmatch(text, a.end, b.start) for a, b in pairwise(mentions)):
        return frozenset(), "hedges between options"
    # In a bare list, a word that is no option is a wrong pick or a synonym. Only a judge can tell which.
    entries = [item for item in _SEPARATOR.split(bare) if words(item)]
    is_bare = all(len(item.split()) <= 2 and len(words(item)) <= 3 for item in entries)
    strays = is_bare and len(entries) > 1 and any(not all_mentions(item.strip(), options) for item in entries)
    if strays or any(mention.option is None for mention in mentions):
        return frozenset(), "names something not offered"
    return frozenset(mention.option for mention in mentions if mention.option is not None), "options named"
