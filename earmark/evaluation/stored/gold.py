"""Stored gold answers. Whether `1` or `B` is an option's text, index or letter is settled for a whole column."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from earmark.benchmarks.base import Benchmark, Question
from earmark.benchmarks.base.picks import right_options
from earmark.evaluation.stored.fields import layout_of
from earmark.evaluation.stored.lettering import Options, squeezed, without_label
from earmark.loaders.prompts import LETTERS
from earmark.loaders.tables import cell_text
from earmark.loaders import Row

_LETTER = re.compile(r"\s*(?:option |choice[ _])?[(\[]?([a-j])[)\].]?\s*", re.IGNORECASE)
_INDEX = re.compile(r"\s*(\d{1,2})(?:\.0+)?(?:[eE]\+?0+)?\s*")
STRAYS = 0.1  # the share of a column that may have another form, as answers that match no option do


class StoredGold:
    """`claims[i]` has each option that record `i` calls right, by one column or another. The surest is first."""

    def __init__(
        self,
        benchmark: Benchmark,
        records: Sequence[Mapping[str, Any]],
        options: Sequence[Options],
        answers: Sequence[str | None] = (),
    ) -> None:
        """`answers` are the data's, which show whether indices count from 0 or 1."""
        self.options, self.answers = options, answers
        self.claims: list[list[str]] = [[] for _ in records]
        self.is_base_assumed = False
        layouts = {layout_of(benchmark, record).gold: None for record in records}
        for column in dict.fromkeys(column for columns in layouts for column in columns):
            cells = {i: text for i, record in enumerate(records) if options[i] and (text := _text(record.get(column)))}
            read = self._read(cells)
            # A column such as `label` or `reference` may hold something else.
            if column in benchmark.gold_columns or 2 * sum(self._is_option(i, read[i][0]) for i in read) > len(cells):
                for index, texts in read.items():
                    self.claims[index] += texts

    def agrees(self, index: int) -> bool | None:
        """Whether a record's gold is the data's. None if it stores none."""
        answer = self.answers[index]
        if not self.claims[index] or answer is None:
            return None
        return all(self._is_same(index, claim, answer) for claim in self.claims[index])

    def _is_same(self, index: int, one: str, other: str | None) -> bool:
        if other is None or squeezed(one) == squeezed(other):
            return other is not None
        return bool(set(right_options(self.options[index], one)) & set(right_options(self.options[index], other)))

    def _is_option(self, index: int, text: str) -> bool:
        return text in self.options[index] or bool(right_options(self.options[index], text))

    def _option(self, index: int, place: int, otherwise: str) -> str:
        return (self.options[index][place] if 0 <= place < len(self.options[index]) else None) or otherwise

    def _read(self, cells: Mapping[int, str]) -> dict[int, list[str]]:
        odd = {index: text for index, text in cells.items() if not self._is_option(index, text)}
        read = {index: [text] for index, text in cells.items()}
        indices = _of_form(_INDEX, cells, 0.5) if odd else {}
        if indices and 2 * len(indices.keys() & odd.keys()) >= len(indices):
            return read | self._by_index(indices)
        lettered = {index: found[1].upper() for index, text in odd.items() if (found := _LETTER.fullmatch(text))}
        if lettered and (letters := _of_form(_LETTER, cells, 1 - STRAYS)):  # even where the options are letters too
            lettered = {index: letter.upper() for index, letter in letters.items()}
        for index, text in odd.items():
            if (labelled := without_label(text)) and labelled[1]:
                read[index] = [labelled[1], self._option(index, labelled[0], text)]
        if len(lettered) >= STRAYS * len(cells):
            read.update({i: [self._option(i, LETTERS.index(letter), cells[i])] for i, letter in lettered.items()})
        return read

    def _by_index(self, cells: Mapping[int, str]) -> dict[int, list[str]]:
        numbers = {index: int(text) for index, text in cells.items()}
        readings = [{i: [self._option(i, n - base, cells[i])] for i, n in numbers.items()} for base in (0, 1)]

        def merit(base: int) -> tuple[int, int]:
            fitting = sum(0 <= number - base < len(self.options[index]) for index, number in numbers.items())
            agreeing = (self._is_same(i, texts[0], self.answers[i]) for i, texts in readings[base].items())
            return fitting, sum(agreeing) if self.answers else 0

        merits = [merit(0), merit(1)]
        self.is_base_assumed |= merits[0] == merits[1]
        return readings[merits[1] > merits[0]]


def _of_form(form: re.Pattern[str], cells: Mapping[int, str], share: float) -> dict[int, str]:
    """The cells of this form, if they make up more than this share."""
    fitting = {index: found[1] for index, text in cells.items() if (found := form.fullmatch(text))}
    return fitting if len(fitting) > share * len(cells) else {}


def _text(value: Any) -> str | None:
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    return None if isinstance(value, (list, Mapping)) else cell_text(value)


def question_of(benchmark: Benchmark, row: Row, record: Mapping[str, Any]) -> Question | None:
    """The row's question. A row that takes a label counts as one, if the record has a gold label in plain text."""
    if benchmark.shown_columns or not benchmark.gold_columns:
        return benchmark.question(row)
    if set(layout_of(benchmark, record).gold) <= set(benchmark.gold_columns):
        return None
    return benchmark.question(row) or Question(row["prompt"], benchmark.valid_replies(row), benchmark.preview(row)[1])
