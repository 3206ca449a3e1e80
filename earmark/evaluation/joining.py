"""Pairing predictions with the rows they answer, and accounting for every one that does not pair."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from earmark.benchmarks.base import Benchmark, Matching
from earmark.benchmarks.base.picks import right_options
from earmark.errors import EarmarkWarning, InputError, Message, counted, name_some
from earmark.evaluation.predictions import Predictions
from earmark.evaluation.stored.alone import in_own_columns
from earmark.evaluation.stored.rivals import rival_gold, rival_replies
from earmark.evaluation.stored.shown import Differences, as_prompted, has_prompts_beside_options, rows_as_shown
from earmark.evaluation.stored.unnamed import find_options
from earmark.loaders.clips import audio_sha
from earmark.loaders.source import Source
from earmark.loaders.tables import Record, cell_text, is_true, where
from earmark.results import Row, is_failed

# What a run stores beside the reply, and scoring carries along.
_CARRIED = ("usage", "finish_reason", "audio_sha", "prompt", "reply_notes", "unread_kind", "unread_cause")
_RESERVED = ("error", "missing", "prediction", "unread_kind")


@dataclass
class Joined(Differences):
    """Rows ready to grade, and the uids that need a word."""

    rows: list[Row] = field(default_factory=list)
    duplicate: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    pending: list[str] = field(default_factory=list)  # planned by a run that has not reached them
    has_data: bool = False  # or else each prediction was its own reference

    def warnings(self) -> list[str]:
        said = [
            (
                self.options_differ,
                ("prediction was", "predictions were"),
                "OPTIONS DIFFER: {n} shown other options, or another order, than this data has ({some}). "
                "Each is scored against the options stored with it.",
            ),
            (
                self.gold_differs,
                ("prediction stores", "predictions store"),
                "ANOTHER REVISION: {n} another gold answer than the data's ({some}), so the model was asked another "
                "revision or order of the data. The data's answer is used, unless the stored options differ too.",
            ),
            (
                self.question_differs,
                ("prediction answers", "predictions answer"),
                Message(
                    "QUESTIONS DIFFER: {n} another question than this data has ({some}).",
                    "Score against the revision that the model was asked.",
                ),
            ),
            (
                self.audio_differs,
                ("row was", "rows were"),
                Message(
                    "AUDIO DIFFERS: {n} run on other audio than this data has ({some}).",
                    "Score against the revision that the model heard, or run again.",
                ),
            ),
            (
                self.prompt_is_stale,
                ("row has", "rows have"),
                "STALE PROMPT: {n} a `prompt` that lists other options, or another order, than the row's own ({some}). "
                "Letters are read against the row's options, so the score is wrong if the model was sent `prompt`. "
                "Rebuild `prompt` after changing the options, or remove it if it was not used.",
            ),
            (
                self.prompt_is_reordered,
                ("row has", "rows have"),
                "{n} a prompt that lists the options in another order than the columns do ({some}). "
                "Letters are read against the prompt.",
            ),
            (
                self.duplicate,
                ("duplicate prediction repeats", "duplicate predictions repeat"),
                "{n} the same reply, which counts once: {some}.",
            ),
            (
                self.unknown,
                ("prediction has an unknown id and is", "predictions have unknown ids and are"),
                "{n} left out: {some}.",
            ),
            (
                self.pending,
                ("row has", "rows have"),
                Message("The run is unfinished: {n} not been run.", "Repeat its command to finish."),
            ),
        ]
        found: list[str] = []
        for uids, nouns, text in said:
            if uids:
                message = Message.of(text)
                cause = message.cause.format(n=counted(len(uids), *nouns), some=name_some(uids, 3))
                found.append(Message(cause, message.remedy))
        if self.options_unstored:
            found.append(
                f"In {counted(self.options_unstored, 'row')}, the predictions do not store the options that were "
                "shown. Letters are read against this data's order, which is right only if the model saw the same "
                "revision."
            )
        return found + self.notes


def answered(benchmark: Matching, row: Row, record: Record) -> Row:
    """A row with its prediction, or with the error that stands in for one."""
    paired = Record(row, where(record))
    if not record.keys().isdisjoint(_CARRIED):
        paired.update({key: record[key] for key in _CARRIED if record.get(key)})
    paired["is_sample"] = is_true(row.get("is_sample")) or is_true(record.get("is_sample"))
    paired["error"] = str(record["error"]) if is_failed(record) else None
    reply = None if paired["error"] else record.get("prediction")
    paired["prediction"] = None if paired["error"] else benchmark.read_prediction(reply, paired.where)
    return paired


def refuse_reserved(benchmark: Matching, row: Row) -> Row:
    """A column of the data must not pass for what became of the row."""
    if any(map(row.get, _RESERVED)):
        taken = [name for name in _RESERVED if row.get(name)]
        raise InputError(
            f"{where(row)}: {benchmark.name} has a column named {name_some(taken)}, where Earmark keeps what became "
            "of a row.",
            remedy="Rename the column.",
        )
    return row


def join(
    benchmark: Benchmark,
    records: Sequence[Record],
    data: Iterable[Row] | None,
    pending: Sequence[str] = (),
    origin: Predictions | None = None,
) -> Joined:
    """Without `data`, each prediction is its own reference. With it, unanswered rows are `missing`."""
    predictions = origin or Predictions(benchmark, list(records))
    run = predictions.run
    joined = Joined(has_data=data is not None)
    rows = None if data is None else {row["uid"]: refuse_reserved(benchmark, row) for row in data}
    is_foreign = bool(predictions.paths and not run and benchmark.shown_columns and benchmark.gold_columns)
    if is_foreign and predictions.is_guessed:
        joined.notes += rival_gold(benchmark, records)
    if rows is None and not run:
        joined.notes += find_options(benchmark, records, None) if is_foreign else ()
        records = in_own_columns(benchmark, records, joined.notes)
    by_uid = _without_repeats(
        records, benchmark.identify(records) if rows is None else _uids(predictions, rows), joined
    )
    joined.pending = [uid for uid in pending if uid not in by_uid]
    if rows is None:
        shown = {uid: refuse_reserved(benchmark, benchmark.reference(r)) | {"uid": uid} for uid, r in by_uid.items()}
    else:
        joined.unknown = [uid for uid in by_uid if uid not in rows]
        pairs = [(row, by_uid[uid]) for uid, row in rows.items() if uid in by_uid]
        if is_foreign:
            asked = [question.options if (question := benchmark.question(row)) else () for row, _ in pairs]
            joined.notes += find_options(benchmark, [record for _, record in pairs], asked.__getitem__)
        shown = {row["uid"]: row for row in rows_as_shown(benchmark, pairs, run, joined)}
    if has_prompts_beside_options(benchmark, records):
        shown = {uid: as_prompted(benchmark, row, by_uid[uid], bool(run), joined) for uid, row in shown.items()}
    if predictions.is_guessed:
        joined.notes += rival_replies(benchmark, [(row, by_uid[uid]) for uid, row in shown.items()])
    waiting = set(joined.pending)
    attempted = {benchmark.task_of(row) for row in shown.values()} if rows else set()
    for uid, row in (shown if rows is None else rows).items():
        if uid in shown:
            joined.rows.append(answered(benchmark, shown[uid], by_uid[uid]))
        elif uid not in waiting and not (row.get("unbuilt") and benchmark.task_of(row) not in attempted):
            joined.rows.append({**row, "prediction": None, "missing": True})
    joined.notes += _index_warnings(benchmark, joined.rows)
    return joined


def _uids(predictions: Predictions, rows: Mapping[str, Row]) -> list[str]:
    records, claimed = predictions.records, None
    ids = [cell_text(record.get("uid")) or cell_text(record.get("id")) for record in records]
    if any(ids) or not records:
        claimed = predictions.benchmark.identify(records)
        # Plain numbers may be row numbers that only happen to be ids too.
        if all(uid in rows for uid in claimed) and (predictions.run or not any(map(str.isdigit, claimed))):
            return claimed
    if not rows:
        raise InputError(
            f"{where(records[0])}: the data has none of these rows.", remedy="Check --data, --sample and --config."
        )
    from earmark.evaluation.locating import Locator

    return Locator(predictions, rows).uids(claimed)


def changed_audio(predictions: Predictions, source: Source) -> list[str]:
    """The rows of a run whose audio in a local copy of the data is not what the model heard."""
    heard = {record["uid"]: record["audio_sha"] for record in predictions.records if record.get("audio_sha")}
    changed = []
    # Scoring needs no audio, so a copy that lacks some or all of it is no fault.
    with suppress(InputError), warnings.catch_warnings():
        warnings.simplefilter("ignore", EarmarkWarning)
        for row in predictions.benchmark.rows(source) if heard else ():
            with suppress(InputError):
                if row["uid"] in heard and audio_sha(row) not in (None, heard[row["uid"]]):
                    changed.append(row["uid"])
    return changed


def _index_warnings(benchmark: Benchmark, rows: Sequence[Row]) -> Iterator[str]:
    replies = [(row, str(row["prediction"]).strip()) for row in rows if row["prediction"] not in (None, "")]
    numbers = [
        (row, reply) for row, reply in replies if reply[:1].isdigit() and re.fullmatch(r"[0-9]{1,2}(\.0)?", reply)
    ]
    if 2 * len(numbers) < len(replies):
        return
    indices = []
    for row, reply in numbers:
        options = question.options if (question := benchmark.question(row)) else benchmark.valid_replies(row)
        if float(reply) <= len(options) and not right_options(options, reply):
            indices.append(reply)
    if indices and 2 * len(indices) >= len(replies):
        yield (
            f"The replies look like indices of options ({name_some(sorted(set(indices)))}). An index may count from "
            "0 or 1, so it earns nothing. Store the option's letter or text instead."
        )


def _without_repeats(records: Sequence[Record], uids: Sequence[str], joined: Joined) -> dict[str, Record]:
    by_uid: dict[str, Record] = {}
    for uid, record in zip(uids, records, strict=True):
        earlier = by_uid.get(uid)
        if earlier is None or is_failed(earlier):
            by_uid[uid] = record
        elif earlier.get("prediction") == record.get("prediction"):
            joined.duplicate.append(uid)
        elif not is_failed(record):
            raise InputError(
                f"{where(record)}: duplicate id {uid!r}, with another reply than at {where(earlier)}.",
                remedy="Keep one of the two.",
            )
    return by_uid
