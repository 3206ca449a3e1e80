"""A prediction's prompt and options, whatever their columns are called."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from earmark.benchmarks.base import Matching
from earmark.benchmarks.base.replies import message_text
from earmark.errors import InputError
from earmark.evaluation.stored.lettering import Options, options_in, trimmed, unlabelled
from earmark.loaders.prompts import LETTERS
from earmark.loaders.tables import Record, cell_text, fold_key, nested

PROMPT_SHOWN, REORDERED = "real_prompt", "shuffled_choices"  # each is believed before any other column of its kind
_PROMPTS = (
    PROMPT_SHOWN, "prompt", "input", "input_text", "full_prompt", "prompt_text", "messages", "query", "instruction",
    "question",
)  # fmt: skip
_REORDERED = (REORDERED, "shuffled_options", "shown_choices", "shown_options")
_LISTS = (
    "choices", "options", "choice", "option", "candidates", "choice_list", "option_list", "answer_choices",
    "answer_options",
)  # fmt: skip
_GOLD = (
    "answer_gt", "correct_answer", "true_answer", "gold_answer", "gt_answer", "ground_truth", "gold", "gt",
    "correct_choice", "correct_option", "correct_letter", "true_letter", "gold_letter",
    "answer_letter", "answer_key", "answer_index", "answer_idx", "gold_index", "correct_index",
)  # fmt: skip
_VAGUE_GOLD = ("target", "answer", "reference", "ref", "label")  # beside a clearer column, these hold something else
_ONE_OPTION = re.compile(r"(choice|option|opt|op|)([a-j]|(?<=[a-z])\d)")
_HOLDERS = ("doc", "sample", "item", "row", "meta", "metadata", "data", "example", "submission")


class Layout(NamedTuple):
    """Which of a record's columns hold what, each in order of preference."""

    prompts: tuple[str, ...]
    options: tuple[tuple[str, ...], ...]  # a column that lists them, or a column for each
    gold: tuple[str, ...]


class Listed(NamedTuple):
    options: list[str | None]
    is_own: bool  # whether they stand in the benchmark's own columns
    is_plain: bool  # and as a list or a column each, with no letters


def layout_of(benchmark: Matching, record: Mapping[str, Any]) -> Layout:
    return _layout(tuple(record), benchmark.shown_columns, benchmark.gold_columns)


@lru_cache(maxsize=256)
def _layout(columns: tuple[str, ...], shown: tuple[str, ...], gold: tuple[str, ...]) -> Layout:
    named = {fold_key(column): column for column in columns}

    def present(*names: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(named[fold_key(name)] for name in names if fold_key(name) in named))

    options: list[tuple[str, ...]] = [(column,) for column in present(*_LISTS, *shown[: len(shown) == 1])]
    for stem, marks in _numbered(named).items():
        series = LETTERS.lower() if "a" in marks else "0123456789"[0 if "0" in marks else 1 :]
        if series[0] in marks and series[1] in marks:
            last = max(series.find(mark) for mark in marks)
            options.append(tuple(named.get(stem + mark, "") for mark in series[: last + 1]))
    if len(shown) > 1 and present(*shown) and not any(group[0] in shown for group in options):
        options.append(shown)
    options.sort(key=lambda group: group[0] not in shown)
    answers = present(*gold, *_GOLD) or present(*_VAGUE_GOLD)[:1]
    return Layout(present(*_PROMPTS), (*((column,) for column in present(*_REORDERED)), *options), answers)


def _numbered(named: Mapping[str, str]) -> dict[str, set[str]]:
    stems: dict[str, set[str]] = {}
    for found in filter(None, map(_ONE_OPTION.fullmatch, named)):
        stems.setdefault(found[1], set()).add(found[2])
    return stems


def gold_like(benchmark: Matching, record: Mapping[str, Any]) -> list[str]:
    """Every column whose name could be that of the gold answer."""
    names = {fold_key(name) for name in (*benchmark.gold_columns, *_GOLD, *_VAGUE_GOLD)}
    return [column for column in record if fold_key(column) in names]


def has_own_columns(benchmark: Matching, record: Mapping[str, Any]) -> bool:
    """Whether a record has options and a gold answer under the benchmark's own names."""
    has_options = not benchmark.shown_columns or any(column in record for column in benchmark.shown_columns)
    return bool(benchmark.gold_columns) and has_options and all(column in record for column in benchmark.gold_columns)


def stored_prompts(benchmark: Matching, records: Iterable[Record], reply_column: str | None) -> dict[str, str]:
    """The prompt that each record holds, by its place in the file. A place with two prompts tells neither."""
    found: dict[str, str] = {}
    for record in records:
        text = next(filter(None, _prompts(benchmark, record, reply_column)), "")
        found[record.where] = text if found.get(record.where, text) == text else ""
    return {place: text for place, text in found.items() if text}


def _prompts(benchmark: Matching, record: Record, reply_column: str | None) -> Iterator[str | None]:
    for column in layout_of(benchmark, record).prompts:
        is_the_data = fold_key(column) == "question" or (column != "prompt" and column in benchmark.columns)
        if not is_the_data and column != reply_column:
            yield message_text(record[column])


def lift(benchmark: Matching, record: dict[str, Any], reply_column: str | None) -> None:
    """Bring up the fields of a dataset row that the record nests, as under `doc`."""
    if record.keys().isdisjoint(_HOLDERS) or has_own_columns(benchmark, record):
        return
    for holder in _HOLDERS:
        if isinstance(inner := record.get(holder), Mapping):
            layout, own = layout_of(benchmark, inner), {fold_key(column): column for column in benchmark.columns}
            wanted = {*layout.prompts, *layout.gold, *(column for group in layout.options for column in group)}
            for key, value in inner.items():
                if (key in wanted or fold_key(key) in own) and f"{holder}.{key}" != reply_column:
                    record.setdefault(own.get(fold_key(key), str(key)), value)


def prompts_of(benchmark: Matching, record: Mapping[str, Any]) -> list[str]:
    return [text for column in layout_of(benchmark, record).prompts if (text := message_text(record[column]))]


def prompted_options(benchmark: Matching, record: Mapping[str, Any], known: Options) -> list[str | None] | None:
    """The options in the stored prompt. A question's own text counts only if it lists one of the known options."""
    for column in layout_of(benchmark, record).prompts:
        found = options_in(message_text(record[column]), known)
        if found and (fold_key(column) != "question" or any(option in found for option in known if option)):
            return trimmed(found if found == list(known) else unlabelled(found))
    return None


def listed_options(benchmark: Matching, record: Mapping[str, Any], known: Options = ()) -> Listed | None:
    """The options in a record's columns."""
    for group in layout_of(benchmark, record).options:
        cells = [cell_text(record.get(column)) for column in group] if group[1:] else cells_in(record, group[0], known)
        options = trimmed(cells)
        if len(options) - options.count(None) > 1:
            bare = options if options == trimmed(known) else unlabelled(options)
            is_plain = bare == options and (len(group) > 1 or record[group[0]] == cells)
            return Listed(bare, group[0] in benchmark.shown_columns, is_plain)
    return None


def cells_in(record: Mapping[str, Any], column: str, known: Options) -> list[str | None]:
    """The options that one column lists."""
    try:
        value = nested(record, column)
    except InputError:  # such as "[A] cat [B] dog"
        value = record[column]
    if isinstance(value, str):
        pieces = next((value.split(mark) for mark in ("\n", "|", ";", ", ") if mark in value), [])
        # With no letters, a mark may be part of an option, so the pieces count only if they are the known options.
        is_known = sorted(map(str.strip, pieces)) == sorted(option.strip() for option in known if option)
        return [piece.strip() for piece in pieces] if is_known else options_in(value, known) or []
    if isinstance(value, (list, tuple)) and len(value) == 1:
        value = value[0]
    if isinstance(value, Mapping) and isinstance(texts := value.get("text"), list):
        value = dict(zip(value["label"], texts, strict=False)) if isinstance(value.get("label"), list) else texts
    if isinstance(value, list) and all(isinstance(cell, Mapping) and "text" in cell for cell in value):
        value = {cell.get("label", cell.get("letter", index)): cell["text"] for index, cell in enumerate(value)}
    if isinstance(value, Mapping):
        keyed = {re.sub(r"\W", "", str(key)): cell for key, cell in value.items()}
        groups = _layout(tuple(f"option{key}" if key.isdigit() else key for key in keyed), (), ()).options
        value = [keyed.get(key, keyed.get(key.removeprefix("option"))) for key in groups[0]] if groups else []
    if not isinstance(value, (list, tuple)) or any(isinstance(cell, (Mapping, list)) for cell in value):
        return []
    return [cell_text(cell) for cell in value]
