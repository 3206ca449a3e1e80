"""Text as comparable words: without case, articles or plurals, and with each number and range spelled one way."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from earmark.scoring.extract.patterns import Lazy
from earmark.scoring.extract.unwrap import plain

_SMALL = (
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve",
    "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen",
)  # fmt: skip
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_SPELLINGS = {word: str(number) for number, word in enumerate(_SMALL)}
_SPELLINGS |= {word: str(10 * tens) for tens, word in enumerate(_TENS, 2)}
_SPELLINGS |= {"once": "1", "twice": "2", "men": "man", "women": "woman", "children": "child"}
_TOKEN = Lazy(
    rf"[\u3400-\u9fff]|\d+(?:\.\d+)?|(?i:(?:{'|'.join(_TENS)})[ -](?:{'|'.join(_SMALL[1:10])})\b)"
    r"|[A-Z][a-z]+(?=[A-Z][a-z])|[^\W\d_\u3400-\u9fff]+(?:'[a-zA-Z]+)?[#♯♭]?"
)
_ARTICLES = frozenset(("a", "an", "the"))
_AFTER_A_NOTE = Lazy(r" (?:major|minor|sharp|flat)\b|:?(?:maj|min|sus|dim|aug|hdim|\d)|:\(", ignore_case=True)
_SECONDS = frozenset(("s", "sec", "second", "秒"))
_UP_TO = frozenset(("to", "until", "through", "till", "到", "至"))


class Token(NamedTuple):
    word: str
    start: int
    end: int


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    word = word.casefold().removesuffix("'s")
    if word[0].isdigit():
        return word.rstrip("0").rstrip(".") if "." in word else word
    tens, _, ones = word.replace("-", " ").partition(" ")
    if ones in _SMALL and tens in _TENS:
        return _SPELLINGS[tens][0] + _SPELLINGS[ones]
    plural = len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "is"))
    return _SPELLINGS.get(word) or (word[:-1] if plural else word)


def is_number(word: str) -> bool:
    return word[:1].isdigit()


def tokens(text: str) -> list[Token]:
    """The words that carry meaning, with their places. The `A` of `A minor` is no article."""
    found = [Token(_stem(match.group()), *match.span()) for match in _TOKEN.finditer(text)]
    kept = [t for t in found if t.word not in _ARTICLES or (t.word == "a" and _AFTER_A_NOTE.match(text, t.end))]
    return _with_bare_ranges(kept) if sum(token.word[0].isdigit() for token in kept) > 1 else kept


def _with_bare_ranges(found: list[Token]) -> list[Token]:
    """`from 1 s to 2 s`, `between 1 and 2 seconds` and `1 - 2` are all just the two numbers."""
    spoken = [token.word for token in found] + [""] * 4
    dropped: set[int] = set()
    for first in range(len(found)):
        if is_number(spoken[first]):
            opener = spoken[first - 1]
            last = first + 1 + (spoken[first + 1] in _SECONDS)
            last += spoken[last] in _UP_TO or (spoken[last] == "and" and opener == "between")
            if is_number(spoken[last]):
                dropped.update(range(first + 1, last))
                if opener in ("from", "between", "从"):
                    dropped.add(first - 1)
                if spoken[last + 1] in _SECONDS:
                    dropped.add(last + 1)
    return [token for position, token in enumerate(found) if position not in dropped]


@lru_cache(maxsize=4096)
def words(text: str) -> tuple[str, ...]:
    """An option's words. One that is nothing but an article keeps it."""
    text = plain(text)
    return tuple([token.word for token in tokens(text)] or map(_stem, _TOKEN.findall(text)))
