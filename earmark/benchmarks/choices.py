"""A multiple-choice audio set of the user's own."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from earmark.benchmarks.base import Benchmark, Grading, Option, Plan, Question
from earmark.benchmarks.base.picks import right_options
from earmark.errors import InputError, Message, counted, name_some, warn
from earmark.loaders.choices.columns import COLUMNS, OPTION_COLUMNS, TAKEN, flattened, parse_renaming, plain
from earmark.loaders.choices.layouts import find_layout
from earmark.loaders.prompts import LETTERS, choice_prompt, lettered
from earmark.loaders.source import Source
from earmark.loaders.tables import Record, cell_text, fold_key, id_text, known_label, nested, require, where
from earmark.results import DataRow, Figures, Row
from earmark.verdicts import Verdict, breakdown
from earmark.core.display import Chart, Intervals, Table, summary_table

_NO_VALUE = "(none)"
_NAME_HELP = "what to call the set (default: the name of its table or folder)"


class ChoicesRow(DataRow):
    id: str
    task: str
    question: str
    options: list[str | None]
    answer: str
    audio_file: str | None
    # A row also has `set_name` if that is known, and `extra_columns`, a dict, if its table has other columns.


class MultipleChoice(Benchmark):
    """The benchmark `choices`, which reads a table of your own multiple-choice questions.

    To ship such a set as a benchmark, subclass it with a `name`, and a `folder` that holds the table and its audio.
    """

    name = "choices"
    folder: ClassVar[Path | None] = None
    options: ClassVar[tuple[Option, ...]] = (
        Option("columns", "data", "your names for the columns, such as answer=gold,options=A+B+C", effect="none"),
        Option("by", "score", "break the score down by these columns, separated by commas", effect="none"),
        # Loading takes it for datasets and exports, and scoring for results that are made without the data.
        Option("set_name", "data", _NAME_HELP, effect="none"),
        Option("set_name", "score", _NAME_HELP, effect="none"),
    )
    columns = COLUMNS
    gold_columns = ("answer",)
    shown_columns = ("options", *OPTION_COLUMNS)
    grades_in_pieces = True
    row_type = ChoicesRow
    set_name: str | None = None  # known once rows have been loaded or scored

    def __init__(self, config: str | None = None) -> None:
        super().__init__(config)
        self.for_config = self._for_config_of_this_set  # type: ignore[method-assign]

    def _for_config_of_this_set(self, config: str | None) -> Benchmark:
        other = type(self).for_config(config)
        return self if other.config == self.config else other

    @property
    def label(self) -> str:
        return f"{super().label} ({self.set_name})" if self.set_name else super().label

    def rows(self, source: Source) -> Iterator[Row]:
        given = source.data_dir or self.folder
        if given is None or source.sample:
            raise InputError(
                f"{self.name} has no Hub data and no sample.", remedy="Give its table or its folder with --data."
            )
        renaming = parse_renaming(source.options.get("columns", {}))
        layout = find_layout(given, renaming)
        is_unnamed = self.name == MultipleChoice.name  # a subclass is a set with a name already
        self.set_name = cell_text(source.options.get("set_name")) or (layout.name if is_unnamed else None)
        seen: dict[str, str] = {}
        has_letters, two_ways = False, []
        for number, (record, clip) in enumerate(layout.records(renaming), 1):
            named = {"id": cell_text(record.get("id")) or str(number), "audio_file": record.get("audio")}
            row = self.reference(Record({**record, **named, "set_name": self.set_name}, record.where))
            if seen.setdefault(row["uid"], record.where) != record.where:
                raise InputError(
                    f"{record.where}: the id {row['uid']!r} is also at {seen[row['uid']]}.", remedy="Change one."
                )
            answer, offered = str(record["answer"]).strip(), lettered(row["options"])
            has_letters |= answer != row["answer"].strip()
            if answer == row["answer"] and offered.get(answer, answer) != answer:
                two_ways.append(record.where)
            yield {**row, "audio": clip}
        if has_letters and two_ways:
            warn(
                Message(
                    f"In {counted(len(two_ways), 'row')} ({name_some(two_ways, 2)}), the answer is one option's text "
                    "and another's letter. It is taken as text, though other rows give a letter.",
                    "Give every answer as text.",
                )
            )

    def reference(self, record: Mapping[str, Any]) -> Row:
        require(record, "id", "question", "answer")
        listed = nested(record, "options") or [record.get(column) for column in OPTION_COLUMNS]
        options = [cell_text(option) for option in listed] if isinstance(listed, list) else []
        while options and options[-1] is None:
            options.pop()
        if len(options) > len(LETTERS) or len(offered := lettered(options)) < 2:
            raise InputError(
                f"{where(record)}: the row does not have 2 to 10 options.",
                remedy="Give them as a list in `options` or in option_a, option_b...",
            )
        answer = str(record["answer"])
        if not right_options(options, answer):
            if answer.strip().upper() not in offered:
                raise InputError(f"{where(record)}: the answer {answer!r} is neither an option nor an option's letter.")
            answer = offered[answer.strip().upper()]
        uid, question = id_text(record["id"]), str(record["question"])
        return {
            "uid": uid,
            "id": uid,
            "task": known_label(cell_text(record.get("task")), ()) or "all",
            "question": question,
            "options": options,
            "answer": answer,
            "audio_file": cell_text(record.get("audio_file")),
            "prompt": choice_prompt(question, offered),
            **({"set_name": name} if (name := cell_text(record.get("set_name"))) else {}),
            **({"extra_columns": extras} if (extras := _extras(record)) else {}),
        }

    def template_fields(self, row: Row) -> dict[str, Any]:
        extras = flattened(row.get("extra_columns", {}))
        return {**{re.sub(r"\W", "_", name): value for name, value in extras.items()}, **super().template_fields(row)}

    def question(self, row: Row) -> Question:
        return Question(row["question"], row["options"], row["answer"])

    def refuse_unscorable(self, rows: Iterable[Row], plan: Plan) -> None:
        if asked := _asked_columns(plan.options):
            known = _columns_of(rows)
            for name in asked:
                _column_named(name, known, "Name one of those with --by.")

    def grade(self, rows: Sequence[Row], grading: Grading) -> list[Verdict]:
        verdicts = super().grade(rows, grading)
        for verdict in verdicts:
            verdict.cluster = verdict.row["audio_file"]
        return verdicts

    def aggregate(self, verdicts: Sequence[Verdict], grading: Grading) -> Figures:
        result = {**super().aggregate(verdicts, grading), "warnings": []}
        stored = dict.fromkeys(verdict.row["set_name"] for verdict in verdicts if verdict.row.get("set_name"))
        self.set_name = cell_text(grading.options.get("set_name")) or " + ".join(stored) or self.set_name
        result["set_name"] = self.set_name
        for name in _asked_columns(grading.options):
            column, summaries, lacking = _broken_down(verdicts, name)
            result[f"by_{column}"] = summaries
            if lacking:
                result["warnings"].append(
                    Message(
                        f"The column {column} is not stored with {counted(lacking, 'row')}, shown as {_NO_VALUE}.",
                        "Score again with --data to take it from the table.",
                    )
                )
        return result

    def tables(self, result: Figures) -> Iterator[Table]:
        yield from super().tables(result)
        yield from (summary_table(column, summaries) for column, summaries in self._asked_breakdowns(result))

    def charts(self, result: Figures, verdicts: Sequence[Verdict]) -> Iterator[Chart]:
        yield from super().charts(result, verdicts)
        yield from (Intervals(f"Score by {column}", summaries) for column, summaries in self._asked_breakdowns(result))

    def _asked_breakdowns(self, result: Figures) -> list[tuple[str, Any]]:
        keys = (key for key in result if key.startswith("by_") and key not in self.breakdowns)
        return [(key.removeprefix("by_"), result[key]) for key in keys if isinstance(result[key], dict) and result[key]]


def _extras(record: Mapping[str, Any]) -> dict[str, Any]:
    """A record holds them in `extra_columns` if Earmark made it, and else, or also, beside its other fields."""
    held = nested(record, "extra_columns")
    packed = held if isinstance(held, dict) else {}
    repeated = flattened(packed).keys() - packed.keys()
    return {**packed, **{key: plain(value) for key, value in record.items() if not (key in TAKEN or key in repeated)}}


def _asked_columns(options: Mapping[str, Any]) -> list[str]:
    asked = options.get("by") or ()
    return [str(name).strip() for name in (asked.split(",") if isinstance(asked, str) else asked)]


def _cells(row: Row) -> dict[str, Any]:
    extras = row.get("extra_columns", {})
    return {**extras, **flattened(extras), **{name: row[name] for name in ("task", "question", "answer", "audio_file")}}


def _columns_of(rows: Iterable[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in _cells(row)))


def _column_named(asked: str, known: Sequence[str], remedy: str) -> str:
    """The column's own spelling. With no rows, any name will do."""
    if asked in known or not known:
        return asked
    if column := next((name for name in known if fold_key(name) == fold_key(asked)), None):
        return column
    raise InputError(
        f"The score cannot be broken down by {asked!r}, which these rows do not have. "
        f"They have: {name_some(known, 20)}.",
        remedy=remedy,
    )


def _broken_down(verdicts: Sequence[Verdict], asked: str) -> tuple[str, dict[str, Any], int]:
    """The column's own spelling, a summary for each of its values, and the number of rows that lack it."""
    remedy = "Name one of those with --by, or give the table that has it with --data."
    column = _column_named(asked, _columns_of(verdict.row for verdict in verdicts), remedy)

    def value(verdict: Verdict) -> str:
        cell = _cells(verdict.row).get(column)
        return (cell is not None and known_label(id_text(cell), ())) or _NO_VALUE

    return column, breakdown(verdicts, value), sum(column not in _cells(verdict.row) for verdict in verdicts)
