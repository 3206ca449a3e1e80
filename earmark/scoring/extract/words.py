"""Text as comparable words: without case, articles or endings, and with each number and range spelled one way."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, NamedTuple

from earmark.scoring.extract.patterns import Lazy
from earmark.scoring.extract.unwrap import plain

_IRREGULAR = {"once": "1", "twice": "2", "men": "man", "women": "woman", "children": "child"}
_IRREGULAR |= {"maj": "major", "min": "minor"}  # in a chord's symbol
_TOKEN = Lazy(
    r"[\u3400-\u9fff]|\d{1,3}(?:,\d{3})+\b|\d+(?:\.\d+)?"
    r"|[A-Z][a-z]+(?=[A-Z][a-z])|[^\W\d_\u3400-\u9fff]+(?:'[a-zA-Z]+)?[#♯♭]?"
)
_ROOT_POSITION = Lazy(r"([A-G][#b]?:[^\s/]{1,16})/1\b")  # the `/1` of `E:maj/1` goes without saying
_ARTICLES = frozenset(("a", "an", "the"))
_AFTER_A_NOTE = Lazy(r" (?:major|minor|sharp|flat)\b|:?(?:maj|min|sus|dim|aug|hdim|\d)|:\(", ignore_case=True)
_SECONDS = frozenset(("s", "sec", "second", "秒"))
_UP_TO = frozenset(("to", "until", "through", "till", "到", "至"))


class Token(NamedTuple):
    word: str
    start: int
    end: int


class _Spoken(NamedTuple):
    """A word as text2num takes it."""

    word: str
    gap: str  # between it and the word before

    def text(self) -> str:
        return self.word

    def nt_separated(self, previous: _Spoken) -> bool:
        return self.gap not in (" ", "-") and (previous.word, self.gap) != ("thousand", ", ")

    def not_a_number_part(self) -> bool:
        return self.word in ("o", "second", "seconds")


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """`mock` for `Mocks` and `mocking`, and `africa` for `African`."""
    from Stemmer import Stemmer  # a run whose replies are all short never gets here

    word = word.casefold().removesuffix("'s")
    if word[0].isdigit():
        return (word.rstrip("0").rstrip(".") if "." in word else word).replace(",", "")
    root: str = Stemmer("english").stemWord(_IRREGULAR.get(word, word))
    return root[:-1] if len(root) > 4 and root.endswith("an") else root


def _stems(text: str) -> list[Token]:
    """Every word. A number is one, in digits, however many words spell it."""
    from text_to_num import find_numbers

    matches = list(_TOKEN.finditer(_ROOT_POSITION.sub(r"\1  ", text)))
    found = [Token(stem(match[0]), *match.span()) for match in matches]
    ends = [0, *(token.end for token in found)]
    spoken: list[Any] = [_Spoken(m[0].lower(), text[end : m.start()]) for m, end in zip(matches, ends, strict=False)]
    for number in reversed(find_numbers(spoken, "en", 0)):
        if not number.is_ordinal:
            whole = Token(stem(number.text), found[number.start].start, found[number.end - 1].end)
            found[number.start : number.end] = [whole]
    return found


def is_number(word: str) -> bool:
    return word[:1].isdigit()


def tokens(text: str) -> list[Token]:
    """The words that carry meaning, with their places. The `A` of `A minor` is no article."""
    kept = [t for t in _stems(text) if t.word not in _ARTICLES or (t.word == "a" and _AFTER_A_NOTE.match(text, t.end))]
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
    return tuple(token.word for token in tokens(text) or _stems(text))
