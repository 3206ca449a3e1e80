"""What a prediction stores beside its reply: the options, the prompt, the question and the true answer."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from operator import eq
from typing import Any

from earmark.core.data import Columns
from earmark.core.example import Example
from earmark.errors import InputError
from earmark.loaders.prompts import LETTERS, lettered, option_lines, right_options
from earmark.loaders.tables import Record, cell_text, fold_key, id_text, nested

Options = Sequence[str | None]

PROMPTS = ("real_prompt", "prompt", "input", "messages", "query")  # a file's reader copies the first to `prompt`
SHOWN = ("shown_options", "shuffled_options", "shuffled_choices")
_LISTS = ("options", "choices", "choice")
_ONE_OPTION = r"(choice|option|opt|)([a-j]|(?<=[a-z])[0-9])"  # a column's name, without case or separators
_ANSWERS = (
    "reference", "answer", "answer_gt", "ground_truth", "gold", "gt", "target", "label", "correct_answer",
    "true_answer", "gold_answer", "gt_answer", "correct_choice", "correct_option", "correct_letter", "true_letter",
    "gold_letter", "answer_letter", "answer_index", "answer_idx",
)  # fmt: skip
_LABEL = r"(?<![^\W_])[(\[（]?([A-J]|[a-j](?=\)))(?:[)\]）][.:]?|[.:：、．]| -(?= ))\**[ \t]*"
_LIST = r"(?m)(?:^|\()A[.):] +(?!or\b|and\b)\w.*\s+\(?B[.):] "
_INDEX = r"[0-9]{1,2}(\.0+)?(E\+0+)?"  # a spreadsheet may have made a decimal of it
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

        own_list = own.options if len(own.options) == 1 else ()
        lists = found((*SHOWN, *_LISTS, *own_list))
        groups = [*((column,) for column in lists), *_series(spelt)] if own.options else []
        if own.options[1:] and self.present >= set(own.options):  # a plug-in may name them in any way
            groups.append(own.options)
        # Each is one column that lists the options, or a column for each. `listed` has the benchmark's own name.
        self.shown = next(iter(groups), ())
        self.listed = next((group for group in groups if group[0] in own.options), self.shown)
        self.answers = found((*own.reference, *_ANSWERS))
        has_lists = all(lists_options(str(record.get("question"))) for record in records)
        self.prompt = "prompt" if "prompt" in self.present else "question" if has_lists else None


def _series(spelt: Mapping[str, str]) -> Iterator[tuple[str, ...]]:
    """Columns such as `choice_a` and `choice_b`, or `option1` and `option2`. One that is absent keeps its place."""
    marks: dict[str, list[str]] = {}
    for match in filter(None, (re.fullmatch(_ONE_OPTION, name) for name in spelt)):
        marks.setdefault(match[1], []).append(match[2])
    for stem, own in marks.items():
        digits = "0123456789" if "0" in own else "123456789"
        alphabet = "abcdefghij" if max(own).isalpha() else digits
        if len(own) > 1 and (stem or "a" in own):
            yield tuple(spelt.get(stem + mark, f"{stem}_{mark}") for mark in alphabet if mark <= max(own))


def lists_options(text: str) -> bool:
    return re.search(_LIST, text) is not None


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
    if isinstance(value, Mapping):  # by letter or by number, or as `{"label": [...], "text": [...]}`
        is_keyed = all(len(str(key)) == 1 for key in value)
        value = [value[key] for key in sorted(value, key=str)] if is_keyed else value.get("text")
    if isinstance(value, list):
        value = [cell.get("text", cell) if isinstance(cell, Mapping) else cell for cell in value]
    is_flat = isinstance(value, (list, tuple)) and not any(isinstance(cell, (Mapping, list)) for cell in value)
    return list(value) if is_flat else []


def tidied(text: str) -> str:
    return " ".join(text.split())


def as_known(options: Options, known: Options) -> list[str | None]:
    """The options in the data's own spelling. A template prints `None` for an option that the row lacks."""
    found = list(options)
    if not all(option is None or option in known for option in found):
        exact = {tidied(each): each for each in offered(known)}
        loose = {"none": None, "nan": None, **{text.casefold().rstrip("."): each for text, each in exact.items()}}
        texts = [tidied(option or "") for option in found]
        found = [exact.get(text) or loose.get(text.casefold().rstrip("."), text or None) for text in texts]
    while found and found[-1] is None:
        found.pop()
    return found


def offered(options: Options) -> list[str]:
    return [option for option in options if option]


def order_in(prompt: str, known: Options, question: str = "") -> list[str | None] | None:
    """The known options under the letters that a prompt gives them, which may be only some. None if it lists none."""
    if f"{option_lines(lettered(known))}\n" in f"{prompt}\n":
        return list(known)
    prompt = prompt if prompt == question else prompt.replace(question, "", 1)  # which may name options itself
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
    return None if prompt == question else _unlettered(plain(prompt), longest_first)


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
    """A column of true answers, as texts. Whether `B` or `1` is a text, a letter or an index is settled for it all."""
    cells = [(_text(record.get(column)), own) for record, own in zip(records, options, strict=True)]
    asked = [(cell.strip(), own) for cell, own in cells if cell and own]
    texts = sum(cell in own or bool(right_options(own, cell)) for cell, own in asked)
    if texts == len(asked):
        return [cell for cell, _ in cells]
    letters, indices = (sum(bool(re.fullmatch(form, cell)) for cell, _ in asked) for form in (_LETTER, _INDEX))
    if texts > _MOST * len(asked) or indices <= _MOST * len(asked):
        return [_answer(cell, own, letters > _MOST * len(asked)) if cell and own else cell for cell, own in cells]
    # The data's `truths` show whether indices count from 0 or from 1, and failing that the ends of their range do.
    readings = [[_at_index(cell, own, first) for cell, own in cells] for first in (0, 1)]
    merits = [(sum(map(eq, reading, truths)), -reading.count(None)) for reading in readings]
    if merits[0] == merits[1] and not truths:
        raise InputError(
            f"{records[0].where}: `{column}` holds indices, which may count from 0 or from 1.",
            remedy="Store the answer's text or letter, or give --data.",
        )
    better = readings[1] if merits[1] > merits[0] else readings[0]
    return [text or cell for text, (cell, _) in zip(better, cells, strict=True)]


def _at_index(cell: str | None, options: Options, first: int) -> str | None:
    return _option(options, int(float(cell)) - first) if cell and re.fullmatch(_INDEX, cell.strip()) else None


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
    question = example.row.get("question")
    if not (question and (record.get("question") or record.get("prompt"))):
        return None
    texts = [text for column in ("question", "prompt", *own.all) if isinstance(text := record.get(column), str)]
    return question in texts or any(essence(question) in essence(text) for text in texts)
