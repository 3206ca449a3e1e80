"""Rows as the model was shown them, and the ways in which that differs from the data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from earmark.benchmarks.base import Benchmark, Question
from earmark.evaluation.folder import Manifest
from earmark.evaluation.stored.alone import is_understood
from earmark.evaluation.stored.fields import (
    PROMPT_SHOWN,
    has_own_columns,
    layout_of,
    listed_options,
    prompted_options,
    prompts_of,
)
from earmark.evaluation.stored.gold import StoredGold, question_of
from earmark.evaluation.stored.lettering import Options, order_of, squeezed, trimmed
from earmark.loaders.tables import Record, cell_text, where
from earmark.scoring.extract.patterns import Lazy
from earmark.loaders import Row

Pair = tuple[Row, Record]
_LETTER_OR_SCORE = Lazy(r"[A-J]|-?\d+\.\d+(?:e-?\d+)?")


@dataclass
class Differences:
    """The uids of rows that were not put to the model as the data has them."""

    options_differ: list[str] = field(default_factory=list)
    gold_differs: list[str] = field(default_factory=list)
    question_differs: list[str] = field(default_factory=list)
    audio_differs: list[str] = field(default_factory=list)
    prompt_is_stale: list[str] = field(default_factory=list)
    prompt_is_reordered: list[str] = field(default_factory=list)
    options_unstored: int = 0


def shown_options(benchmark: Benchmark, record: Record, question: Question | None) -> Options | None:
    """The options that a record stores, in its columns or else in its prompt."""
    if not (question and benchmark.shown_columns):
        return None
    listed = listed_options(benchmark, record, question.options)
    options = listed.options if listed else prompted_options(benchmark, record, question.options)
    if not options or (listed and listed.is_own):
        return options
    offered = list(filter(None, options))
    if any(place is not None for place in order_of(offered, question.options)):
        return options
    # With no option in common, these may be a translation, or else votes, scores or the steps of an instruction.
    gold = [text for column in layout_of(benchmark, record).gold if (text := cell_text(record[column]))]
    is_own_question = gold and not any(text in question.options for text in gold)
    return options if is_own_question and not all(map(_LETTER_OR_SCORE.fullmatch, offered)) else None


def gold_against(benchmark: Benchmark, pairs: Sequence[Pair]) -> tuple[StoredGold, list[Options | None]]:
    """The records' gold answers beside the data's, and the options that each record stores."""
    questions = [question_of(benchmark, row, record) for row, record in pairs]
    stored = [shown_options(benchmark, pair[1], question) for pair, question in zip(pairs, questions, strict=True)]
    options = [own or (question.options if question else ()) for own, question in zip(stored, questions, strict=True)]
    answers = [question.answer if question else None for question in questions]
    return StoredGold(benchmark, [record for _, record in pairs], options, answers), stored


def asks(benchmark: Benchmark, row: Row, record: Record) -> bool | None:
    """Whether a record holds the row's question. None if it holds no question or prompt at all."""
    if not (texts := prompts_of(benchmark, record)):
        return None
    question = benchmark.question(row)
    asked = squeezed(question.text if question else str(row.get("question") or row.get("prompt") or "")).casefold()
    others = (record[column] for column in benchmark.columns if isinstance(record.get(column), str))
    return any(asked in squeezed(text).casefold() for text in (*texts, *others)) if asked else None


def rows_as_shown(benchmark: Benchmark, pairs: Sequence[Pair], run: Manifest | None, found: Differences) -> list[Row]:
    """The data's rows, each with the options that its prediction stores."""
    is_perturbed = bool(run and run["settings"].get("perturb"))
    gold, stored = gold_against(benchmark, pairs)
    asked = [None if run else asks(benchmark, row, record) for row, record in pairs]
    quotes_questions = True in asked  # a prompt may hold none, as when the question is spoken
    rows = []
    for index, ((row, record), options) in enumerate(zip(pairs, stored, strict=True)):
        agrees = gold.agrees(index)
        merged = {**row, **_with_stored(benchmark, row, record, options, agrees, gold.claims[index]), "uid": row["uid"]}
        if benchmark.shown(merged) != benchmark.shown(row):
            if not (is_perturbed and _reordering(benchmark, row, options or ())):
                found.options_differ.append(row["uid"])
        elif not options and _lacks_options(benchmark, row, record):
            found.options_unstored += 1
        elif agrees is None and has_own_columns(benchmark, record):
            own = benchmark.reference(Record({**merged, **record}, record.where))
            agrees = benchmark.essence(own) == benchmark.essence(merged)
        if agrees is False:
            found.gold_differs.append(row["uid"])
        is_other = asked[index] is False and (quotes_questions or "question" in record)
        if is_other or (run and _is_asked_otherwise(benchmark, merged, record, run)):
            found.question_differs.append(row["uid"])
        rows.append(merged)
    return rows


def _lacks_options(benchmark: Benchmark, row: Row, record: Record) -> bool:
    """A row with no `question`, such as a yes-or-no one, has its options in its prompt or its own columns."""
    is_told = prompts_of(benchmark, record) or any(column in record for column in benchmark.shown_columns)
    return bool(benchmark.shown_columns and (benchmark.question(row) or not is_told))


def _with_stored(
    benchmark: Benchmark, row: Row, record: Record, options: Options | None, agrees: bool | None, gold: Sequence[str]
) -> Row:
    rest = Record({k: v for k, v in record.items() if k not in benchmark.shown_columns}, record.where)
    if options is None:
        prompt = {"prompt": next(iter(prompts_of(benchmark, record)), None)}
        return benchmark.merge(row, rest if benchmark.question(row) else Record({**record, **prompt}, record.where))
    if order := _reordering(benchmark, row, options):
        if order == list(range(len(order))):
            return benchmark.merge(row, rest)
        if agrees is not False or not any(column in record for column in benchmark.gold_columns):
            return benchmark.merge(benchmark.with_options(row, order), rest)
    listed = listed_options(benchmark, record)
    if listed and listed.is_own and listed.is_plain and is_understood(benchmark, Record({**row, **record}, rest.where)):
        return benchmark.merge(row, record)
    cells = {
        **benchmark.option_cells(Record(row, record.where), options),
        **dict(zip(benchmark.gold_columns[:1], gold, strict=False)),
    }
    return benchmark.merge(benchmark.reference(Record({**row, **cells}, record.where)), rest)


def _reordering(benchmark: Benchmark, row: Row, options: Options) -> list[int] | None:
    """Where each of these options stands in the row, if they are just the row's options."""
    question = benchmark.question(row)
    known = [option if option and option.strip() else None for option in question.options] if question else []
    # A column may spell out the absent options of a row that has fewer than the others.
    options = [None if option in ("None", "nan") and option not in known else option for option in options]
    order = order_of(trimmed(options), known)
    is_whole = None not in order and all(place in order for place, option in enumerate(known) if option)
    return [place for place in order if place is not None] if is_whole and order else None


def _is_asked_otherwise(benchmark: Benchmark, row: Row, record: Record, run: Manifest) -> bool:
    then, now = benchmark.reference(record), benchmark.reference(Record(row, where(row)))
    if "question" in then:
        return bool(then["question"] != now["question"])
    if not (benchmark.gold_columns or run["settings"].get("perturb")) and benchmark.essence(then) != benchmark.essence(
        now
    ):
        return True
    return not any(run["prompt"].values()) and then.get("prompt") != now.get("prompt")


def has_prompts_beside_options(benchmark: Benchmark, records: Sequence[Record]) -> bool:
    layout = layout_of(benchmark, dict.fromkeys(sorted(set().union(*records))))
    return bool(layout.options) and layout.prompts not in ((), ("question",))


def as_prompted(benchmark: Benchmark, row: Row, record: Record, is_run: bool, found: Differences) -> Row:
    """A row whose options were stored, checked against the prompt that was stored with them."""
    if record.get("prompt") == row.get("prompt") and PROMPT_SHOWN not in record:
        return row
    if not (question := benchmark.question(row)) or not (
        listed := prompted_options(benchmark, record, question.options)
    ):
        return row
    order = _reordering(benchmark, row, listed)
    if order and order == list(range(len(order))):
        return row
    reordered = benchmark.with_options(row, order) if order else None
    # Earmark's own prompt, beside other options, was left behind when they were changed, and may not have been sent.
    if reordered and (is_run or reordered.get("prompt") != record.get("prompt")):
        found.prompt_is_reordered.append(row["uid"])
        return reordered
    if not is_run:
        found.prompt_is_stale.append(row["uid"])
    return row
