"""Options that are written out with their letters, as in a prompt."""

from __future__ import annotations

import re
from collections.abc import Sequence

from earmark.loaders.prompts import LETTERS, lettered, option_lines
from earmark.scoring.extract.patterns import Lazy

Options = Sequence[str | None]

_LETTER = r"[(\[（]?([A-J]|[a-j](?=\))|(?<=^)[a-j](?=\. ))(?:[)\]）][.:]?|[.:：、．]| -(?= ))"
_LABEL = rf"(?:\*\*)?(?:(?:Option|Choice) )?{_LETTER}(?:\*\*)?[ \t]*"
_AT_LINE_START = Lazy(rf"(?m)^[ \t]*(?:[-*] |(?i:options|choices)[:：][ \t]*)?{_LABEL}")
_ANYWHERE = Lazy(rf"(?<![^\s:：？。]){_LABEL}")
_LEADING = Lazy(rf"\s*{_LABEL}")
_AFTER_OPTION = Lazy(r"[.,;]?[ \t]*(?:$|[\r\n<])|[.,;]?\s+(?:[A-Z]\w* \w+ \w|Answer\b)|\.\s+[A-Z]")
_NOTHING = ("", "None", "nan", "null")  # what a template prints for an option that the row lacks


def squeezed(text: str) -> str:
    return " ".join(text.split())


def without_label(text: str) -> tuple[int, str] | None:
    """The place and the words of `(B) dog`."""
    found = _LEADING.match(text)
    return (LETTERS.index(found[1].upper()), text[found.end() :].strip()) if found else None


def unlabelled(options: Options) -> list[str | None]:
    """`A. cat` and `B. dog` as `cat` and `dog`, if every option has its own letter."""
    plain: list[str | None] = []
    for index, option in enumerate(options):
        found = without_label(option) if option else (index, "")
        if not found or found[0] != index:
            return list(options)
        plain.append(found[1] or None)
    return plain


def options_in(text: str, known: Options = ()) -> list[str | None] | None:
    """The last lettered list in a text. `known` options show where one ends that holds a letter or a line break."""
    if known and _lists(text, known):
        return list(known)
    by_line = _last_run(text, _AT_LINE_START)
    labels = by_line or _last_run(text, _ANYWHERE)
    if not labels:
        return None
    *inner, last = (
        text[label.end() : following.start() if following else None]
        for label, following in zip(labels, [*labels[1:], None], strict=True)
    )
    found = [piece.strip() if by_line else piece.strip().rstrip(",;|").strip() for piece in inner]
    line, starts = last.partition("\n")[0].strip(), []
    for option in filter(None, (*known, *_NOTHING)):
        rest = last.lstrip().removeprefix(option.strip())
        # An instruction or a chat template's token may follow the last option on its line.
        if len(rest) < len(last.lstrip()) and _AFTER_OPTION.match(rest):
            starts.append(option)
    unseen = [option for option in known if option and option.strip() not in found]
    if not starts and len(unseen) == 1 and line.startswith(unseen[0].strip()):
        starts = unseen
    found.append(max(starts, key=len, default=line))
    spare = [option for option in known if option in _NOTHING[1:]]
    options: list[str | None] = []
    for option in found:
        options.append(spare.pop(spare.index(option)) if option in spare else None if option in _NOTHING else option)
    return options if sum(option is not None for option in options) > 1 else None


def _lists(text: str, options: Options) -> bool:
    """Whether the text has just these options under their own letters, each to the end of its line."""
    lines = option_lines(lettered(options))
    _, found, rest = text.rpartition(lines)
    return bool(found) and rest[:1] in ("", "\n") and not _AT_LINE_START.search(rest)


def _last_run(text: str, pattern: re.Pattern[str]) -> list[re.Match[str]]:
    """Labels that count up from A. A later list wins, as an example comes before the question."""
    runs: list[list[re.Match[str]]] = []
    for label in pattern.finditer(text):
        place = LETTERS.index(label[1].upper())
        if place == 0:
            runs.append([label])
            continue
        # Within a line, only its punctuation tells a label from the `D.` of an abbreviation.
        alike = [run for run in runs if pattern is _AT_LINE_START or _marks(run[0]) == _marks(label)]
        if alike and place == len(alike[-1]):
            alike[-1].append(label)
    # "Reply with (A), (B) or (C)" lists no options.
    return next((run for run in reversed(runs) if len(run) > 1 and _has_words(text[run[0].end() : run[1].start()])), [])


def _marks(label: re.Match[str]) -> str:
    return re.sub(r"\w", "", label[0]).rstrip(" \t") + " " * label[0].endswith((" ", "\t"))


def _has_words(piece: str) -> bool:
    return piece.strip(" ,/\n") not in ("", "or")


def order_of(shown: Options, known: Options) -> list[int | None]:
    """For each shown option, its place among the known ones. Case counts, as it may be all that tells two apart."""
    order: list[int | None] = [None] * len(shown)
    for tidy in (squeezed, lambda text: squeezed(text).casefold().rstrip(".")):
        free = [(place, option and tidy(option)) for place, option in enumerate(known) if place not in order]
        for index, option in enumerate(shown):
            if order[index] is None:
                wanted = option and tidy(option)
                order[index] = next((p for p, other in free if other == wanted and p not in order), None)
    return order


def trimmed(options: Options) -> list[str | None]:
    kept = [option if option and option.strip() else None for option in options]
    while kept and kept[-1] is None:
        kept.pop()
    return kept
