"""Words around a mention that say whether the reply stands behind it, in English and Chinese."""

from __future__ import annotations

from functools import lru_cache

from earmark.scoring.extract.patterns import Lazy

LOOK_BACK, _LOOK_AHEAD = 120, 60
SENTENCE_END = Lazy(r"(?<!e\.g)(?<!i\.e)(?<!\bvs)[.!?](?=[\"')]{0,2}(?:\s|$))|[\n。]")
_CLAUSE_END = Lazy(
    r"[,;:](?! ?n?or\b)| - |\b(?:but|however|so|therefore|thus|because|since|although|though|while|whereas|yet"
    r"|and (?:is|it|the)|(?<!would )rather(?! than)|instead(?! of))\b|而是|但|所以|因此",
    ignore_case=True,
)
_ENDS_A_LIST = Lazy(r",[^,]{1,50},? n?or (?:an? |the )?$")
_NEGATION = Lazy(
    r"\b(?:not(?! only)|no(?! doubt)|never|neither|nor|without|cannot|unable|unlike|except|unlikely|less likely"
    r"|rather than|instead of|as opposed to|other than|rule[sd]? out|ruling out|eliminat\w{1,3}|exclud\w{1,3}"
    r"|absence of|lacks?|lack of|whether|if|impossible|hard to|difficult to)\b|n't\b"
    r"|不是|并非|而非|不像|没有|排除|不选|不可能|不太|不能|不会|无法|难以|不确定|是否|不属于|不算|未见"
    r"|[不没未非无][很太够怎么]{0,2}$",
    ignore_case=True,
)
_REJECTED_AFTER = Lazy(
    r"[\"')\]]{0,2}(?: (?:option|choice|answer|category))?(?: ?[:,-])? ?"
    r"(?:(?:which |this )?(?:is|are|seems|would be|can be|was) "
    r"(?:also |clearly |definitely )?"
    r"(?:not\b|wrong|incorrect|unlikely|less likely|absent|ruled out|eliminated|excluded|false)"
    r"|(?:is|are|does|do|would|can)(?:n't| not|not)\b|incorrect\b|wrong\b|(?:选项)?是?(?:不对|错误|错的|不正确|不符))",
    ignore_case=True,
)
_ENDORSED_AFTER = Lazy(
    r"[\"')\]]{0,2} ?(?:(?:is|seems|would be|seems to be) (?:the |my )?"
    r"(?:correct|answer|(?:right|best|final)"
    r"(?! (?!answer|choice|option|fit|match|one|descr|because|as |since|for |here|among|of )\w)"
    r"|most (?:likely|appropriate|accurate|suitable|plausible|fitting))\b|(?:选项)?是?(?:正确|最符合|最合适))",
    ignore_case=True,
)
_REJECTS_ALL = Lazy(
    r"\b(?:none of (?:the|these) (?:\w{3,10} )?(?:options|choices|above|answers)(?<!other options)(?<!other choices)"
    r"|no (?:option|choice)\b|not (?:among|one of|in) the (?:\w{3,10} )?(?:options|choices))|都不(?:对|符合|正确)",
    ignore_case=True,
)
_UNDECIDED = Lazy(
    r"\b(?:cannot|can't|can not|unable to|not able to|impossible to|not possible to|hard to|difficult to) "
    r"(?:\w{3,14}ly |be )?(?:determine|tell|say|decide|identify|hear|listen|answer|choose|access|process|analy[sz]e)"
    r"|\b(?:do not|don't) know|\bnot sure"
    r"|无法(?:判断|确定|回答|听|识别)|不知道|不确定",
    ignore_case=True,
)


def sentence_start(text: str, position: int) -> int:
    start = max(0, position - LOOK_BACK)
    return max((end.end() for end in SENTENCE_END.finditer(text, start, position)), default=start)


def sentence_end(text: str, position: int, reach: int = 600) -> int:
    end = SENTENCE_END.search(text, position, position + reach)
    return end.end() if end else min(len(text), position + reach)


def is_negated(text: str, start: int, end: int) -> bool:
    """Whether the clause denies, doubts or rules out the mention at `start:end`."""
    return _denies(text[max(0, start - LOOK_BACK) : start], text[end : end + _LOOK_AHEAD])


@lru_cache(maxsize=1024)  # a model caught in a loop repeats the same surroundings thousands of times
def _denies(before: str, after: str) -> bool:
    sentence = before[sentence_start(before, len(before)) :]
    # The commas of `not a hum, a hiss, or a click` end no clause.
    clause = _CLAUSE_END.split(sentence.replace(",", "") if _ENDS_A_LIST.search(sentence) else sentence)[-1]
    is_asked = after[:3].lstrip(")\"'").startswith("?")
    return bool(is_asked or _NEGATION.search(clause) or _REJECTED_AFTER.match(after))


def is_endorsed(text: str, end: int) -> bool:
    """Whether a mention is followed by words such as `is correct`."""
    return bool(_ENDORSED_AFTER.match(text, end))


def is_undecided(text: str, start: int = 0) -> bool:
    """Whether the reply says that it cannot answer."""
    return bool(_UNDECIDED.search(text, start)) or rejects_all(text, start)


def rejects_all(text: str, start: int = 0) -> bool:
    return bool(_REJECTS_ALL.search(text, start))
