"""Whether a reply agrees or disagrees, in English or Chinese."""

from __future__ import annotations

import re

from earmark.scoring.extract import cues
from earmark.scoring.extract.patterns import Lazy
from earmark.scoring.extract.refusals import refusal_end
from earmark.scoring.extract.unwrap import unwrap

_YES = r"yes|yeah|yep|true|correct|right|agreed|是的|是|对的|对|没错|正确"
_NO = r"no|nope|false|incorrect|wrong|不是的|不是|不对|不|否|错误|错|没有"
_WORD = Lazy(
    rf"(?:^|(?<=[\n\"'(:,.。]))[\s\"'(]{{0,3}}(?:(?P<yes>{_YES})|(?P<no>{_NO}))(?= ?(?:$|[\n\"'),.!;:。]|- ))"
    r"|(?:\bis|\bsay|\bbe|答案是|答案为|回答是|回答|选择?) ?[\"']?"
    r"(?:(?P<said_yes>yes|是的?)|(?P<said_no>no|否|不是))(?= ?(?:$|[\n\"'),.!;。]))"
    r"|^(?:(?P<opens_yes>yes)|(?P<opens_no>no)) (?=it\b|the\b|this\b|that\b|I\b)",
    ignore_case=True,
)
_BOTH = Lazy(
    r"\byes ?(?:or|and|/) ?no\b|\bno ?(?:or|/) ?yes\b|是或否|是还是|\bpart(?:ly|ially)\b|部分|不完全", ignore_case=True
)
# What a reply says of the statement, when it uses neither word.
_ASSESSMENT = Lazy(
    r"\b(?P<against>inaccurate|incorrect|inconsistent|false|wrong|disagree)\b"
    r"|\b(?:accurate(?:ly)?|correct(?:ly)?|true|agree|match(?:es)?|fits?|think so|believe so)\b"
    r"|准确|正确|符合|相符|一致|同意|属实|这[样么]认为|认同",
    ignore_case=True,
)


def read_yes_no(reply: str, assessments: bool = True) -> bool | None:
    """True for yes, False for no, None for neither or both.

    With `assessments`, calling the statement accurate or not also counts.
    """
    text, wrapper = unwrap(reply)
    declines = refusal_end(text[: cues.sentence_end(text, 0)]) is not None and not re.search(r"\bbut\b|但", text)
    if wrapper == "reasoning only" or declines or _BOTH.search(text):
        return None
    said = {str(match.lastgroup).endswith("yes") for match in _WORD.finditer(text)}
    if said:
        return said.pop() if len(said) == 1 else None
    if not assessments or cues.is_undecided(text) or re.search(r"\b(?:whether|if)\b|是否|[?]", text):
        return None
    said = {bool(m["against"]) == cues.is_negated(text, m.start(), m.end()) for m in _ASSESSMENT.finditer(text)}
    return said.pop() if len(said) == 1 else None
