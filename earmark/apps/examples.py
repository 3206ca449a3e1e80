"""What a file of each benchmark needs, and an example of one. Both are worked out from the sample."""

from __future__ import annotations

import io
import tempfile
import threading
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from earmark.apps.downloads import Download
from earmark.apps.tracks import is_tabular, takes_ratings
from earmark.apps.unpacking import RATINGS
from earmark.benchmarks.base import Benchmark, Grading
from earmark.benchmarks.registry import load_benchmark, with_samples
from earmark.errors import InputError
from earmark.loaders.source import Source
from earmark.loaders.tables import Record, read_records
from earmark.loaders import Row
from earmark.support.sheets import records_as_csv
from earmark.support.storage import json_bytes

_MIDDLE_RATING = 3
_REPLIES_TRIED = 2
_ONE_AT_A_TIME = threading.Lock()


def _sample_rows(track: Benchmark) -> list[Row]:
    """A benchmark with no sample borrows the questions of one that has."""
    if track.has_sample:
        return list(track.references(Source(sample=True)))
    lender, rows = load_benchmark(with_samples()[0]), []
    for row in _sample_rows(lender):
        if question := lender.question(row):
            fields = {"id": row["uid"], track.task_column: lender.task_of(row), "question": question.text}
            cells = {**track.option_cells({}, question.options), track.gold_columns[0]: question.answer}
            rows.append(track.reference(Record({**fields, **cells}, row["uid"])))
    return rows


@dataclass(frozen=True)
class Needs:
    """What a file needs besides its replies."""

    first_id: str
    with_data: list[str]  # columns beside the id, which the data cannot supply
    alone: list[str]  # the columns with which it is scored without the data


def needs_of(track: Benchmark) -> Needs:
    rows = _sample_rows(track)
    if not is_tabular(track):
        return Needs(rows[0]["uid"], [], [])
    columns = [column for column in track.columns if column in rows[0]]
    kinds = list({track.task_of(row): row for row in rows}.values())

    def graded(row: Row) -> object:
        answered = [{**row, "prediction": reply} for reply in track.valid_replies(row)[:_REPLIES_TRIED]]
        return track.preview(row), [(each.points, each.detail) for each in track.grade(answered, Grading())]

    def is_missed(column: str, row: Row, read: Callable[[Record], Row]) -> bool:
        try:
            return graded(read(Record({key: row.get(key) for key in columns if key != column}, ""))) != graded(row)
        except InputError:
            return True

    named = (track.task_column, *track.shown_columns, *track.gold_columns)
    alone = [each for each in columns if each in named or any(is_missed(each, row, track.reference) for row in kinds)]
    with_data = [each for each in alone if any(is_missed(each, row, partial(track.merge, row)) for row in kinds)]
    return Needs(rows[0]["uid"], [column for column in with_data if column not in named], alone)


def example(track: Benchmark) -> Download:
    with _ONE_AT_A_TIME:
        return _example(track.name, track.config)


@cache
def _example(name: str, config: str) -> Download:
    track = load_benchmark(name, config)
    stem = "-".join([name, *[config] * (len(track.configs) > 1), "example"])
    if not is_tabular(track):
        return Download(track.label, f"{stem}.zip", _submission(track))
    lines = []
    needs = needs_of(track)
    columns = ["uid", *needs.with_data] if track.has_sample else needs.alone
    for number, row in enumerate(_sample_rows(track)):
        replies = track.valid_replies(row)
        fields = {column: row[column] for column in columns if row[column] is not None}
        lines.append(json_bytes({**fields, track.reply_column: replies[number % len(replies)], "is_sample": True}))
    return Download(track.label, f"{stem}.jsonl", b"".join(lines))


def _submission(track: Benchmark) -> bytes:
    """A built-in baseline's replies to the sample, in the challenge's layout."""
    from earmark.runs.execute import execute
    from earmark.runs.spec import RunSpec

    with tempfile.TemporaryDirectory() as temporary:
        scratch, model = Path(temporary), track.baselines[-1 if track.scored_audio else 0]
        run = execute(RunSpec.parse(track.name, model, scratch / "run", sample=True, config=track.config))
        rows = [verdict.row for verdict in run.verdicts]
        track.write_submission(rows, scratch / "out")
        if takes_ratings(track):
            track.grade(rows, Grading(options={"rating_sheet": scratch / RATINGS}))
            (scratch / "out" / RATINGS).write_bytes(_filled_in(scratch / RATINGS))
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for path in sorted(filter(Path.is_file, (scratch / "out").rglob("*"))):
                archive.write(path, path.relative_to(scratch / "out"))
    return file.getvalue()


def _filled_in(sheet: Path) -> bytes:
    rows = []
    for row in read_records(sheet):
        ratings = {column: _MIDDLE_RATING for column in row if not row[column] and column in row["to_rate"]}
        rows.append({**row, **ratings, "reply_audio": None, "rater": "made up for the example"})
    return records_as_csv(rows)
