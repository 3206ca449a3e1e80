"""What a prediction stores beside its reply: the options, the prompt, the question and the true answer."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from earmark.core.data import Columns
from earmark.core.example import Example
from earmark.errors import InputError
from earmark.loaders.prompts import LETTERS, lettered, option_lines, right_options
from earmark.loaders.tables import Record, cell_text, fold_key, id_text, nested

Options = Sequence[str | None]

PROMPTS = ("real_prompt", "prompt", "input", "messages", "query")  # a file's reader copies the first to `prompt`
SHOWN = ("shown_options", "shuffled_options", "shuffled_choices", "options")  # believed before the benchmark's own
_LISTS = ("choices", "choice", "options")
_SERIES = tuple(
    tuple(f"{stem}{mark}" for mark in marks)
    for stem, marks in (("choice_", LETTERS), ("option_", LETTERS), ("", LETTERS), ("option", "123456789"))
)
_ANSWERS = (
    "reference", "answer", "answer_gt", "ground_truth", "gold", "gt", "target", "label", "correct_answer",
    "true_answer", "gold_answer", "gt_answer", "correct_choice", "correct_option", "correct_letter", "true_letter",
    "gold_letter", "answer_letter", "answer_index", "answer_idx",
)  # fmt: skip
_LABEL = r"(?<![^\W_])[(\[（]?([A-J]|[a-j](?=\)))(?:[)\]）][.:]?|[.:：、．]| -(?= ))\**[ \t]*"
_LETTER = r"(?i)(?:option |choice[ _])?[(\[]?([a-j])[)\].]?"
_MOST = 0.9  # of a column's cells, to settle its form
_LONGEST_GAP = 12  # characters between two options of a list


class Stored:
    """Which columns of a file hold what, by the benchmark's own names and the usual ones."""

    def __init__(self, own: Columns, records: Sequence[Record]) -> None:
        self.present: set[str] = set().union(*records)
        spelt = {fold_key(column): column for column in sorted(self.present)}

        def found(names: Sequence[str]) -> list[str]:
            return list(dict.fromkeys(spelt[fold_key(name)] for name in names if fold_key(name) in spelt))

        series = [
            tuple(spelt.get(fold_key(name), name) for name in names[: last + 1])
            for names in _SERIES
            if len(places := [place for place, name in enumerate(names) if fold_key(name) in spelt]) > 1
            and (last := places[-1])
        ]
        groups = [*((column,) for column in found(_LISTS)), *series] if own.options else []
        if found(own.options[:1]) and not any(group[0] == own.options[0] for group in groups):
            groups.append(own.options)
        # Each is one column that lists the options, or a column for each.
        self.listed = next(iter(sorted(groups, key=lambda group: group[0] not in own.options)), ())
        self.shown = (tuple(found(SHOWN)[:1]) if own.options else ()) or self.listed
        self.listed = self.listed or self.shown
        self.answers = found((*own.reference, *_ANSWERS))


def options_at(record: Record, columns: Sequence[str]) -> list[str | None]:
    """The options in these columns, without their letters. There are none if the cells hold something else."""
    cells = list(map(record.get, columns)) if len(columns) != 1 else _as_list(record, columns[0])
    options = [text if (text := cell_text(cell)) and text.strip() else None for cell in cells]
    while options and options[-1] is None:
        options.pop()
    if options and "A" in (options[0] or "")[:2]:
        labels = [re.match(_LABEL, option or "") for option in options]
        if [label and label[1] for label in labels] == list(LETTERS[: len(options)]):
            return [label.string[label.end() :] for label in labels if label]
    return options


def _as_list(record: Record, column: str) -> list[Any]:
    try:
        value = nested(record, column)
    except InputError:
        return []
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, Mapping) and set(map(str.upper, map(str, value))) == set(LETTERS[: len(value)]):
        value = [value[key] for key in sorted(value)]
    is_flat = isinstance(value, (list, tuple)) and not any(isinstance(cell, (Mapping, list)) for cell in value)
    return list(value) if is_flat else []


def tidied(text: str) -> str:
    return " ".join(text.split())


def as_known(options: Options, known: Options) -> list[str | None]:
    """The options in the data's own spelling. A template prints `None` for an option that the row lacks."""
    spelt = {tidied(each).casefold().rstrip("."): each for each in known if each}
    spelt = {"none": None, "nan": None, **spelt}  # type: ignore[dict-item]
    exact = {tidied(each): each for each in known if each}
    found = [
        each and (exact.get(tidied(each)) or spelt.get(tidied(each).casefold().rstrip("."), each)) for each in options
    ]
    while found and found[-1] is None:
        found.pop()
    return found


def offered(options: Options) -> list[str]:
    return [option for option in options if option]


def order_in(prompt: str, known: Options, question: str = "") -> list[str | None] | None:
    """The known options under the letters that a prompt gives them, which may be only some. None if it lists none."""
    if f"{option_lines(lettered(known))}\n" in f"{prompt}\n":
        return list(known)
    is_case_telling = len({option.casefold() for option in offered(known)}) < len(set(offered(known)))

    def plain(text: str) -> str:
        return tidied(text if is_case_telling else text.casefold())

    longest_first = sorted(((plain(option).rstrip("."), option) for option in offered(known)), key=lambda p: -len(p[0]))
    by_letter = {}
    for label in re.finditer(_LABEL, prompt):  # a later list wins, as an example comes before the question
        rest = plain(prompt[label.end() : label.end() + 2 * len(longest_first[0][0]) + 20])
        starting = (own for text, own in longest_first if rest.startswith(text) and not rest[len(text) :][:1].isalnum())
        if option := next(starting, None):
            by_letter[LETTERS.index(label[1].upper())] = option
    if by_letter:
        return [by_letter.get(place) for place in range(max(by_letter) + 1)]
    return _unlettered(plain(prompt.replace(question, "", 1)), longest_first)


def _unlettered(text: str, longest_first: Sequence[tuple[str, str]]) -> list[str | None] | None:
    spans = []
    for words, option in longest_first:
        start = text.rfind(words)
        while start >= 0 and (text[start - 1 : start].isalnum() or text[start + len(words) :][:1].isalnum()):
            start = text.rfind(words, 0, start + len(words) - 1) if words else -1
        if start < 0:
            return None
        spans.append((start, start + len(words), option))
        text = text[:start] + " " * len(words) + text[start + len(words) :]
    spans.sort()
    is_list = all(later[0] - earlier[1] <= _LONGEST_GAP for earlier, later in pairwise(spans))
    return [option for _, _, option in spans] if is_list else None


def answers_at(
    records: Sequence[Record], column: str, options: Sequence[Options], truths: Sequence[str | None] = ()
) -> list[str | None]:
    """A column of true answers as option texts. Whether `B` or `1` is a text, a letter or an index is settled for the
    whole column. The data's `truths` show whether indices count from 0 or from 1.
    """
    cells = [_text(record.get(column)) for record in records]
    asked = [(cell, own) for cell, own in zip(cells, options, strict=True) if cell and own]
    texts = sum(cell in own or bool(right_options(own, cell)) for cell, own in asked)
    if texts == len(asked):
        return cells
    if texts < _MOST * len(asked) and all(re.fullmatch(r"[0-9]{1,2}", cell) for cell, _ in asked):
        readings = [
            [
                _option(own, int(cell) - first) if cell and own else cell
                for cell, own in zip(cells, options, strict=True)
            ]
            for first in (0, 1)
        ]
        merits = [(sum(map(_is_same, each, truths)), -each.count(None)) for each in readings]
        if merits[0] == merits[1] and not truths:
            raise InputError(
                f"{records[0].where}: `{column}` holds indices, which may count from 0 or from 1.",
                remedy="Store the answer's text or letter, or give --data.",
            )
        return [text or cell for text, cell in zip(readings[merits[1] > merits[0]], cells, strict=True)]
    are_letters = sum(bool(re.fullmatch(_LETTER, cell.strip())) for cell, _ in asked) > _MOST * len(asked)
    return [_answer(cell, own, are_letters) if cell and own else cell for cell, own in zip(cells, options, strict=True)]


def _is_same(one: str | None, other: str | None) -> bool:
    return one == other


def _text(value: Any) -> str | None:
    if type(value) is str:
        return value or None
    value = value[0] if isinstance(value, list) and len(value) == 1 else value
    return None if isinstance(value, (list, Mapping)) or cell_text(value) is None else id_text(value)


def _option(options: Options, place: int) -> str | None:
    return options[place] if 0 <= place < len(options) else None


def _answer(cell: str, options: Options, are_letters: bool) -> str:
    if not are_letters and (cell in options or right_options(options, cell)):
        return cell
    if letter := re.fullmatch(_LETTER, cell.strip()):
        return _option(options, LETTERS.index(letter[1].upper())) or cell
    if label := re.match(_LABEL, cell):  # `(B) dog` counts only where B is the dog
        place, words = LETTERS.index(label[1].upper()), cell[label.end() :]
        right = right_options(options, words)
        return words if place in right or not right else cell
    return cell


def essence(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).casefold()


def is_answer(text: str, example: Example) -> bool:
    """Whether a stored answer is the example's. A transcript may have been normalised, so most of its words will do."""
    truth = example.reference or ""
    if text == truth:
        return True
    if example.options:
        right = right_options(example.options, truth)
        return (
            bool(set(right) & set(right_options(example.options, text))) if right else essence(text) == essence(truth)
        )
    ours, theirs = (set(re.findall(r"\w+", each.casefold())) for each in (truth, text))
    return essence(text) == essence(truth) or 2 * len(ours & theirs) > len(ours | theirs)


def asks(record: Record, example: Example, own: Columns) -> bool | None:
    """Whether a record holds the example's question. None if either has none."""
    question = example.row.get("question") if "question" in example.row else None
    if not (question and (record.get("question") or record.get("prompt"))):
        return None
    texts = [text for column in ("question", "prompt", *own.all) if isinstance(text := record.get(column), str)]
    return question in texts or any(essence(question) in essence(text) for text in texts)
