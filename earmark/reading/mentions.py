"""Where a reply names an option, by its text or by its letter."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from earmark.loaders.prompts import LETTERS
from earmark.reading.unwrap import plain

_TOKEN = re.compile(
    r"[\u3400-\u9fff]|\d+(?:\.\d+)?|[A-Z][a-z]+(?=[A-Z][a-z])|[^\W\d_\u3400-\u9fff]+(?:'[a-zA-Z]+)?[#♯♭]?"
)
_ARTICLES = frozenset(("a", "an", "the"))
_NUMBER_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen twenty"
)
_NUMBERS = {word: str(number) for number, word in enumerate(_NUMBER_WORDS.split())}
# Options made of these alone turn up in any sentence, so they count only when set apart.
_EVERYDAY = re.compile(
    r"[a-z]|an|the|yes|no|none|not|other|both|all|he|she|it|we|you|they|me|my|her|his|your|this|that|is|was|are"
    r"|be|to|of|in|on|at|for|and|or|but|so|do|did|can"
    r"|will|have|what|audio|answer|speaker|sound|word"
    r"|[是否对不有]"
)
_SET_APART_BEFORE = re.compile(r"(?:^|[\"'(\[:\n.,]|\bis|\bwas|\bbe|[是为]) ?$", re.I)
_SET_APART_AFTER = re.compile(r" ?(?:$|[\"')\].,;!\n。的]|- )")
_NOT_A_COUNT_BEFORE = re.compile(
    r"\b(?:at least|than|the|this|that|which|no|each|speaker|step|option|\w+ty)[ -]$", re.I
)
_NOT_A_COUNT_AFTER = re.compile(r" (?:of|moment|another|hundred|thousand)\b|%|/\d|:\d", re.I)
_LETTER = re.compile(
    r"(?<![A-Za-z0-9'#/_])(?:(?P<cue>(?:[Oo]ption|OPTION|[Cc]hoice|[Ll]etter|选项|选) ?:? ?[(\[\"']?)"
    r"(?P<named>[A-Ja-j])"
    r"|[(\[<](?P<bracketed>[A-Ja-j])(?=[)\]>])|(?P<bare>[A-J]))(?![A-Za-z0-9#♯♭_]|'[a-z]|-[A-Za-z]|\.[A-Za-z]\.)"
)
_NAMES_SOMETHING_ELSE = re.compile(
    r"\b(?:speaker|person|vitamin|plan|grade|key of|note|chord|type|class|clip|audio|segment|part) $|说话[人者] ?$",
    re.I,
)
_NOT_A_LETTER_AFTER = re.compile(r" (?:major|minor|sharp|flat|chord|note)\b|:(?:maj|min|sus|dim|aug|\d)")
_WORD_FOLLOWS = re.compile(r" (?!(?:is|or|and|because|seems|would be|fits|matches|since)\b)[\w\"']", re.I)


class Mention(NamedTuple):
    start: int
    end: int
    option: int | None  # None when the words fit several options, or the letter has no option
    kind: str  # "text", "letter", or "bare letter" when nothing marks it as one


class Token(NamedTuple):
    word: str
    start: int
    end: int


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    word = word.casefold().removesuffix("'s")
    if word[0].isdigit():
        return word.rstrip("0").rstrip(".") if "." in word else word
    plural = len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "is"))
    return _NUMBERS.get(word) or (word[:-1] if plural else word)


def tokens(text: str) -> list[Token]:
    return [Token(_stem(found.group()), *found.span()) for found in _TOKEN.finditer(text)]


@lru_cache(maxsize=4096)
def words(text: str) -> tuple[str, ...]:
    """An option's words, without case, articles, plurals or punctuation."""
    every = list(map(_stem, _TOKEN.findall(plain(text))))
    return tuple([word for word in every if word not in _ARTICLES] or every)


def text_mentions(text: str, options: Sequence[str | None]) -> list[Mention]:
    """Options named in full, in order. Of overlapping ones the longer wins: `older adult`, not `adult`."""
    by_words: dict[tuple[str, ...], list[int]] = {}
    for index, option in enumerate(options):
        if option and words(option):
            by_words.setdefault(words(option), []).append(index)
    by_first: dict[str, list[tuple[str, ...]]] = {}
    for phrase in sorted(by_words, key=len, reverse=True):
        by_first.setdefault(phrase[0], []).append(phrase)
    stream = [token for token in tokens(text) if token.word not in _ARTICLES]
    spoken = tuple(token.word for token in stream)
    found, covered = [], 0
    for position, word in enumerate(spoken):
        for phrase in by_first.get(word, ()):
            after = position + len(phrase)
            if after > covered and spoken[position:after] == phrase:
                start, end = stream[position].start, stream[after - 1].end
                if _stands_as_option(text, start, end, phrase):
                    nearby = text[max(0, start - 8) : end + 4]
                    found.append(Mention(start, end, _tell_apart(by_words[phrase], options, nearby), "text"))
                    covered = after
                    break
    return found


def _tell_apart(candidates: list[int], options: Sequence[str | None], nearby: str) -> int | None:
    """Options with the same words may differ in stress capitals or punctuation."""
    spellings = {plain(options[index] or "").strip(): index for index in reversed(candidates)}
    if len(spellings) == 1:
        return candidates[0]
    exact = [index for spelling, index in spellings.items() if spelling in nearby]
    return exact[0] if len(exact) == 1 else None


def _stands_as_option(text: str, start: int, end: int, phrase: tuple[str, ...]) -> bool:
    before = text[max(0, start - 12) : start]
    if before.lower().endswith(("non-", "un-")):
        return False
    if len(phrase) > 1:
        return True
    if phrase[0][0].isdigit():
        numbers_a_list = before.rstrip(" ")[-1:] in ("", "\n") and re.match(r"[.)] \S", text[end : end + 3])
        return not (numbers_a_list or _NOT_A_COUNT_BEFORE.search(before) or _NOT_A_COUNT_AFTER.match(text, end))
    if _EVERYDAY.fullmatch(phrase[0]):
        return bool(_SET_APART_BEFORE.search(before) and _SET_APART_AFTER.match(text, end))
    return True


def letter_mentions(text: str, options: Sequence[str | None]) -> list[Mention]:
    """Letters that stand for options, leaving out the article `A`, the pronoun `I` and `Speaker B`."""
    found = []
    for match in _LETTER.finditer(text):
        letter = match["named"] or match["bracketed"] or match["bare"]
        index, end = LETTERS.index(letter.upper()), match.end()
        could_be_word = letter in "AIai" and not match["bracketed"] and _WORD_FOLLOWS.match(text, end)
        if match["bare"]:
            before = text[max(0, match.start() - 10) : match.start()]
            # Mid-sentence, the article would not be a capital.
            capital_by_choice = letter == "A" and re.search(r"[a-z] $", before) and text[end + 1 : end + 2].islower()
            if could_be_word and not capital_by_choice:
                continue
            if index >= len(options) or _NAMES_SOMETHING_ELSE.search(before) or _NOT_A_LETTER_AFTER.match(text, end):
                continue
        elif letter.islower() and (could_be_word or index >= len(options)):
            continue
        marked = not match["bare"] or text[end : end + 1] == ")"
        offered = index < len(options) and options[index] is not None
        found.append(Mention(match.start(), end, index if offered else None, "letter" if marked else "bare letter"))
    return found


def all_mentions(text: str, options: Sequence[str | None]) -> list[Mention]:
    """Both kinds in order. A letter inside an option's text is that text; alone, it is a letter."""
    letters, merged, covered = letter_mentions(text, options), [], -1
    for mention in sorted(letters + text_mentions(text, options), key=lambda m: (m.start, -m.end, m.kind)):
        if mention.end > covered:
            merged.append(mention)
            covered = mention.end
    return merged
