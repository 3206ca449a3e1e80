"""Words around a mention that say whether the reply stands behind it, in English and Chinese."""

from __future__ import annotations

import re
from functools import lru_cache

_LOOK_BACK, _LOOK_AHEAD = 120, 60

# Announces the answer; what follows it is the answer itself.
MARKER = re.compile(
    r"(?:\b(?:answers?|choice|option|conclusion|prediction|result|selection|verdict|best (?:match|fit))\b"
    r"(?: (?:here|then|to|of|for|that|which|from|based)\b[^\n.:]{0,160}?)?"
    r"(?: ?[:=]| -(?= )|,? (?:is|are|would be|should be|must be|will be|seems to be|appears to be)\b ?:?)"
    r"|\b(?:I|we)(?:'d|'ll| would| will|'m going to)? (?:choose|pick|select|go with|go for|say|answer)\b ?:?"
    r"|(?:^|(?<=\n))#{0,4} ?(?:final )?answer(?=\n)"
    r"|(?:答案|正确选项|选项|结论|结果|回答)(?:应该|应当|应|就)?(?:是|为|选|:):?"
    r"|(?<![不别])(?:我|故|应|应该|所以|因此|^)选择?(?!项):?)",
    re.I,
)
_FINAL = re.compile(r"\b(?:final|correct|right|best|actually|wait|correction|instead)\b|最终|正确|更正", re.I)
_HYPOTHETICAL = re.compile(
    r"\b(?:if|whether|unless|might (?:think|say)|another|other|wrong|incorrect|alternative|first|second|third"
    r"|fourth|last|next|tempting|least)\b(?:[^,;]{0,12}|[^;]{0,80}, (?:then )?the )$"
    r"|(?:如果|假如|若|错误|另一)[^。;]{0,30}$",
    re.I,
)
_SENTENCE_END = re.compile(r"[.!?](?=[\"')]{0,2}(?:\s|$))|[\n。]")
_CLAUSE_END = re.compile(
    r"[,;:](?! ?n?or\b)| - |\b(?:but|however|so|therefore|thus|because|since|although|though|while|whereas|yet"
    r"|and (?:is|it|the)|(?<!would )rather(?! than)|instead(?! of))\b|而是|但|所以|因此",
    re.I,
)
_NEGATION = re.compile(
    r"\b(?:not(?! only)|no(?! doubt)|never|neither|nor|without|cannot|unable|unlike|except|unlikely|less likely"
    r"|rather than|instead of|as opposed to|other than|rule[sd]? out|ruling out|eliminat\w{1,3}|exclud\w{1,3}"
    r"|absence of|lacks?|lack of|whether|if|impossible|hard to|difficult to)\b|n't\b"
    r"|不是|并非|而非|不像|没有|排除|不选|不可能|不太|不能|不会|无法|难以|不确定|是否|不属于|不算|未见"
    r"|[不没未非无][很太够怎么]{0,2}$",
    re.I,
)
_REJECTED_AFTER = re.compile(
    r"[\"')\]]{0,2}(?: ?[:,-])? ?(?:(?:which |this )?(?:is|are|seems|would be|can be|was) "
    r"(?:also |clearly |definitely )?"
    r"(?:not\b|wrong|incorrect|unlikely|less likely|absent|ruled out|eliminated|excluded|false)"
    r"|(?:is|are|does|do|would|can)(?:n't| not|not)\b|incorrect\b|wrong\b|(?:选项)?是?(?:不对|错误|错的|不正确|不符))",
    re.I,
)
_ENDORSED_AFTER = re.compile(
    r"[\"')\]]{0,2} ?(?:(?:is|seems|would be|seems to be) (?:the |my )?(?:correct|right|best|answer|final"
    r"|most (?:likely|appropriate|accurate|suitable|plausible|fitting))\b|(?:选项)?是?(?:正确|最符合|最合适))",
    re.I,
)
_CONCLUDING = re.compile(
    r"\b(?:therefore|thus|hence|so|overall|in conclusion|in summary|most likely|best (?:describ|match|fit)\w{0,3})\b"
    r"|所以|因此|综上|最可能",
    re.I,
)
_UNDECIDED = re.compile(
    r"\b(?:cannot|can't|can not|unable to|not able to|impossible to|not possible to|hard to|difficult to) "
    r"(?:\w{3,14}ly |be )?(?:determine|tell|say|decide|identify|hear|listen|answer|choose|access|process|analy[sz]e)"
    r"|\bnone of (?:the|these) (?:\w{3,10} )?(?:options|choices|above|answers)|\b(?:do not|don't) know|\bnot sure"
    r"|无法(?:判断|确定|回答|听|识别)|不知道|不确定",
    re.I,
)


def sentence_start(text: str, position: int) -> int:
    start = max(0, position - _LOOK_BACK)
    return max((end.end() for end in _SENTENCE_END.finditer(text, start, position)), default=start)


def sentence_end(text: str, position: int, reach: int = 600) -> int:
    end = _SENTENCE_END.search(text, position, position + reach)
    return end.end() if end else min(len(text), position + reach)


def is_negated(text: str, start: int, end: int) -> bool:
    """Whether the clause denies, doubts or rules out the mention at `start:end`."""
    return _denies(text[max(0, start - _LOOK_BACK) : start], text[end : end + _LOOK_AHEAD])


@lru_cache(maxsize=1024)  # a model caught in a loop repeats the same surroundings thousands of times
def _denies(before: str, after: str) -> bool:
    clause = _CLAUSE_END.split(before[sentence_start(before, len(before)) :])[-1]
    is_asked = after[:3].lstrip(")\"'").startswith("?")
    return bool(is_asked or _NEGATION.search(clause) or _REJECTED_AFTER.match(after))


def is_endorsed(text: str, end: int) -> bool:
    """Whether a mention is followed by words such as `is correct`."""
    return bool(_ENDORSED_AFTER.match(text, end))


def is_hypothetical(text: str, marker_start: int) -> bool:
    """Whether a marker belongs to a case that the reply only entertains: `if so, the answer is B`."""
    return bool(_HYPOTHETICAL.search(text[sentence_start(text, marker_start) : marker_start]))


def is_final(text: str, marker_start: int) -> bool:
    """Whether a marker presents itself as the last word: `actually, the answer is C`."""
    return bool(_FINAL.search(text, max(0, marker_start - 40), marker_start + 8))


def is_concluding(text: str, position: int) -> bool:
    return _concludes(text[max(0, position - _LOOK_BACK) : position])


@lru_cache(maxsize=1024)
def _concludes(before: str) -> bool:
    return bool(_CONCLUDING.search(before, sentence_start(before, len(before))))


def is_undecided(text: str, start: int = 0) -> bool:
    """Whether the reply says that it cannot answer."""
    return bool(_UNDECIDED.search(text, start))
