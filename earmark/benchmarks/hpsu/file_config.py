"""Which of HPSU's prompts a prediction file answers, since the official format does not say."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from earmark.errors import InputError
from earmark.loaders.hpsu.records import INJECTIONS
from earmark.loaders.tables import Record

_DENYING = ("false", "true", "non", "not", "no")
# Beside one of these, `positive` may describe the data or the method, and not the prompts.
_OTHER_SUBJECT = re.compile(r"(mood|emotion|sentiment|valence|polarity|control|rate|pair|example|sample)s?|sampling")


def file_config(predictions: Sequence[Record], path: Path) -> str | None:
    """`positive` or `negative`, by the stored prompts, or by a word of the file's name."""
    named, doubtful = _kinds_in(path.name)
    if any(record.get(column) for record in predictions for column in INJECTIONS.values()):
        shown = {kind for kind, column in INJECTIONS.items() if all(_was_shown(r, column) for r in predictions)}
        for kinds in (shown, named or doubtful):
            if len(kinds) == 1:
                return kinds.pop()
        raise InputError(
            f"{path} answers induction prompts.", remedy="Put `positive` or `negative` in its name, or give --config."
        )
    if len(named) == 1:
        return named.pop()
    # Whole records with no induction prompts are those of the standard file.
    if doubtful and not all(record.get("question") and record.get("metric") for record in predictions):
        raise InputError(
            f"{path} has `{min(doubtful)}` in its name, but may answer the standard prompts.", remedy="Give --config."
        )
    return None


def _kinds_in(name: str) -> tuple[set[str], set[str]]:
    """The configs that a name clearly gives, and those that it may give."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
    named: set[str] = set()
    doubtful: set[str] = set()
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        for kind in INJECTIONS:
            if kind in word and before not in _DENYING and word.partition(kind)[0] not in _DENYING:
                is_whole = re.fullmatch(rf"(hpsu)?{kind}(in(je|du)ctions?|prompts?)?", word)
                is_clear = is_whole and not any(map(_OTHER_SUBJECT.fullmatch, (before, after)))
                (named if is_clear else doubtful).add(kind)
    return named, doubtful


def _was_shown(record: Record, column: str) -> bool:
    return bool(record.get(column)) and str(record[column]).strip() in str(record.get("prompt") or "")
