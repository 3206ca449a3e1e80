"""Finding which column of a file says what row each prediction answers, by how its values match the data."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from earmark.benchmarks.base.replies import ANY_REPLY_COLUMN
from earmark.errors import InputError, Message, name_some
from earmark.evaluation.ids import IdIndex
from earmark.evaluation.importers.recognition import refuse_stranger
from earmark.evaluation.predictions import Predictions
from earmark.evaluation.stored.fields import layout_of
from earmark.evaluation.stored.shown import asks, gold_against
from earmark.loaders.tables import Record, cell_text, fold_key, id_text, leaves
from earmark.loaders import Row

_CONFIRMING, _CONTRADICTING = 0.95, 0.7  # shares of the rows whose question, or gold answer, is the data's
_FEWEST_TELLING_ANSWERS = 3
_NUMBERED = re.compile(r"(|.*?[^0-9])([0-9]{1,9})(\.0|\.[A-Za-z]\w{1,3})?")
_COUNTER = re.compile(r"(id|idx|index|key|row|no|num|number|unnamed:0|^i|^n|^\d+)$")
Uids = list[str | None]


class Locator:
    """Tries the ids that the benchmark reads, then other columns, then row numbers, then the file's own order."""

    def __init__(self, predictions: Predictions, rows: Mapping[str, Row]) -> None:
        self.predictions, self.benchmark, self.records = predictions, predictions.benchmark, predictions.records
        self.rows, self.index, self.order = rows, IdIndex(rows), list(rows)

    def uids(self, claimed: Sequence[str] | None) -> list[str]:
        """A uid for each record. One that is not in the data keeps the name that the file gives it."""
        own: Uids = []
        if claimed:
            ids = [_cell(record.get("uid")) or _cell(record.get("id")) or "" for record in self.records]
            own, numbers = self._by_id(claimed, ids, must_tell=True)
            if numbers and not self._verdict(own) and (counted := self._counted(numbers)):
                return _named(counted, claimed)
            if _is_most(own, claimed) or (_count(own) and self.predictions.id_column):
                return _named(own, claimed)
        columns = {} if self.predictions.id_column else dict(self._other_columns())
        if found := self._by_other_column(columns):
            return found
        if claimed and _count(own):
            return _named(own, claimed)
        # The file's order stands in for absent ids, never for ids that name other rows.
        in_order = self._at(range(len(self.records)))
        if not claimed and all(in_order) and self._verdict(in_order):
            return [uid for uid in in_order if uid]
        refuse_stranger(self.predictions)
        raise InputError(self._refusal(claimed, columns))

    def _other_columns(self) -> Iterator[tuple[str, list[str]]]:
        layout = layout_of(self.benchmark, self.records[0])
        options = (column for group in layout.options for column in group)
        taken = {"uid", "id", self.benchmark.reply_column, *ANY_REPLY_COLUMN, *layout.prompts, *layout.gold, *options}
        flat = [leaves({key: value for key, value in record.items() if key not in taken}) for record in self.records]
        for name in {**flat[0], **flat[-1]}:
            cells = [_cell(record.get(name)) or "" for record in flat]
            is_count = all(map(str.isdigit, cells)) and not _COUNTER.search(fold_key(name))  # as of tokens
            if 2 * cells.count("") < len(cells) and not is_count:
                yield name, cells

    def _by_other_column(self, columns: Mapping[str, list[str]]) -> list[str] | None:
        found = {name: self._by_id(cells, cells, must_tell=False) for name, cells in columns.items()}
        texts = {
            name: uids
            for name, (uids, numbers) in found.items()
            if not numbers and _is_most(uids, columns[name]) and 2 * _count(uids) >= len(uids) - uids.count(None)
        }
        most = max(map(_count, texts.values()), default=0)
        if best := {name: uids for name, uids in texts.items() if _count(uids) == most}:
            name = next(iter(best))
            if any(uids != best[name] for uids in best.values()):
                raise InputError(
                    f"{self.records[0].where}: {name_some(best)} could each be the id.",
                    remedy="Name one with --id-column.",
                )
            if "" in columns[name]:
                raise InputError(
                    f"{self.records[columns[name].index('')].where}: no value for {name}.", remedy="Add the id."
                )
            return _named(best[name], columns[name])
        numbered = {name: (uids, numbers) for name, (uids, numbers) in found.items() if numbers}
        for name, (uids, numbers) in numbered.items():
            if confirmed := uids if _is_most(uids, numbers) and self._verdict(uids) else self._counted(numbers):
                return _named(confirmed, columns[name])
        for name, (uids, numbers) in numbered.items():
            # Numbers that merely count may be row numbers, and then fit the data's ids by accident.
            is_counting = max(numbers) <= len(self.order) and (
                _count(uids) < len(self.order) or not fold_key(name).endswith("id")
            )
            if all(uids) and not is_counting and self._verdict(uids) is not False:
                return _named(uids, columns[name])
        return None

    def _by_id(self, names: Sequence[str], cells: Sequence[str], must_tell: bool) -> tuple[Uids, list[int] | None]:
        """The rows that these names mean as ids, and their numbers if they could also be row numbers."""
        matches = list(map(self.index.named, names))
        is_plain = 2 * sum(map(bool, matches)) > len(names)
        numbers = None if is_plain and not all(map(str.isdigit, cells)) else _numbers(cells)
        if not is_plain:
            matches = list(map(self.index.within, names))
        if numbers and not is_plain:
            matches = [found or self.index.named(str(number)) for found, number in zip(matches, numbers, strict=True)]
        uids = [self._one_of(found, record) for found, record in zip(matches, self.records, strict=True)]
        torn = next((index for index, found in enumerate(matches) if found and not uids[index]), None)
        if must_tell and torn is not None and not (numbers and self._counted(numbers)):
            raise InputError(
                f"{self.records[torn].where}: the id {names[torn]!r} could be any of {name_some(matches[torn])}. "
                "Store the row's uid, as text, with each prediction."
            )
        return uids, numbers

    def _one_of(self, uids: list[str], record: Record) -> str | None:
        """Of the rows that share an id or a clip, the one that the record's task, or else its question, picks."""
        if len(uids) > 1 and len(ids := {self.rows[uid].get("id") for uid in uids}) == 1 and None not in ids:
            [own] = self.benchmark.identify([Record({**record, "uid": None, "id": ids.pop()}, record.where)])
            uids = [uid for uid in uids if uid in self.index.named(own)] or uids
        if len(uids) > 1:
            uids = [uid for uid in uids if asks(self.benchmark, self.rows[uid], record)]
        return uids[0] if len(uids) == 1 else None

    def _counted(self, numbers: Sequence[int]) -> Uids | None:
        """The rows at these places, counted from 0 or from 1, if the records confirm it."""
        counted = (self._at([number - first for number in numbers]) for first in (0, 1) if min(numbers) >= first)
        return next((uids for uids in counted if _is_most(uids, numbers) and self._verdict(uids)), None)

    def _at(self, places: Sequence[int]) -> Uids:
        return [self.order[place] if 0 <= place < len(self.order) else None for place in places]

    def _verdict(self, uids: Uids) -> bool | None:
        """Whether the stored questions and gold answers bear out this pairing. None if they cannot tell.

        They must also fit the neighbouring rows worse, since many rows of a task ask the same.
        """
        following = dict(zip(self.order, [*self.order[1:], self.order[0]], strict=True))
        pairs = [(self.rows[uid], record) for uid, record in zip(uids, self.records, strict=True) if uid]
        signs = self._signs(pairs)
        if any(sign and sum(sign) < _CONTRADICTING * len(sign) for sign in signs):
            return False
        shifted = self._signs([(self.rows[following[row["uid"]]], record) for row, record in pairs])
        for sign, control, fewest in zip(signs, shifted, (1, _FEWEST_TELLING_ANSWERS), strict=True):
            is_telling = control.count(False) >= 2 * sign.count(False) + fewest or len(self.order) == 1
            if sign and sum(sign) >= _CONFIRMING * len(pairs) and is_telling:
                return True
        return None

    def _signs(self, pairs: Sequence[tuple[Row, Record]]) -> tuple[list[bool], list[bool]]:
        asked = [sign for row, record in pairs if (sign := asks(self.benchmark, row, record)) is not None]
        if not self._quotes_questions:
            asked = []
        gold = gold_against(self.benchmark, pairs)[0]
        return asked, [sign for index in range(len(pairs)) if (sign := gold.agrees(index)) is not None]

    @cached_property
    def _quotes_questions(self) -> bool:
        """A prompt may hold no question, as when that is spoken."""
        return any(
            "question" in record or asks(self.benchmark, row, record)
            for record in self.records[:3]
            for row in self.rows.values()
        )

    def _refusal(self, claimed: Sequence[str] | None, columns: Mapping[str, list[str]]) -> str:
        data = f"the data ({name_some(self.rows, 2)})"
        ids = claimed or next((cells for name, cells in columns.items() if fold_key(name).endswith("id")), None)
        problem = f"none of the ids ({name_some(ids, 2)}) is in {data}" if ids else f"no column has the ids of {data}"
        if not ids or _numbers(ids):
            problem += ", and the stored questions and gold answers do not confirm a join by row number"
        return Message(
            f"{self.records[0].where}: {problem}.",
            "Check --data, --sample and --config, or name the column of ids with --id-column.",
        )


def _cell(value: Any) -> str | None:
    if isinstance(value, list) and len(value) == 1:  # as in `audios`
        value = value[0]
    is_usable = isinstance(value, (str, int, float)) and not isinstance(value, bool) and cell_text(value)
    return id_text(value) if is_usable and len(str(value)) < 1000 else None


def _numbers(cells: Sequence[str]) -> list[int] | None:
    """The numbers of a column such as `7`, `request-7` or `7.wav`, if all its cells have one form."""
    found = [match for cell in cells if (match := _NUMBERED.fullmatch(cell))]
    return [int(match[2]) for match in found] if len(found) == len(cells) and len({m[1] for m in found}) == 1 else None


def _count(uids: Uids) -> int:
    return len(set(uids) - {None})


def _is_most(uids: Uids, names: Sequence[object]) -> bool:
    return 2 * _count(uids) > len(set(names))


def _named(uids: Uids, names: Sequence[str]) -> list[str]:
    return [uid or name for uid, name in zip(uids, names, strict=True)]
