"""`earmark listen`: a page on which a person answers a benchmark blind, for a human baseline."""

from __future__ import annotations

import base64
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from earmark.benchmarks.base import Benchmark
from earmark.benchmarks.registry import load_benchmark
from earmark.construction.pages import playable, write_pages
from earmark.errors import InputError, counted
from earmark.evaluation.returned import raise_warnings
from earmark.loaders.clips import clips_in
from earmark.loaders.prompts import lettered
from earmark.loaders import Row
from earmark.runs.plan import select, survey
from earmark.settings import positive, setting, take, whole
from earmark.support.storage import digest


@dataclass(frozen=True)
class ListenSettings:
    limit: int | None = setting(None, "ask N rows, drawn evenly across tasks as a run draws them", positive, "N")
    seed: int = setting(0, "the seed for --limit and for the order of the rows", whole, "N")


def listen(benchmark: str, out: str | os.PathLike[str], **settings: Any) -> list[Path]:
    """Write the offline page on which a person answers a benchmark. A large one takes several, which are returned."""
    outcome = write_blind_pages(benchmark, Path(out), **settings)
    raise_warnings(outcome)
    return list(map(Path, outcome["pages"]))


def write_blind_pages(benchmark: str, out: Path, config: str | None = None, **given: Any) -> dict[str, Any]:
    declared = load_benchmark(benchmark, config)
    source, asked = declared.take_source(given), take(ListenSettings, given)
    declared.refuse_unknown(given)
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out} must end in .html.")
    declared.references(source)  # which refuses data that cannot be scored
    rows = list(source.mark(declared.rows(source)))
    if not any(map(declared.question, rows)):
        raise InputError(f"{declared.label} has no multiple-choice questions for a person to answer.")
    found = survey(declared, rows)
    chosen = set(select(found.tasks, asked.limit, asked.seed, None))
    # In the data's own order, a run of one label would give the answers away.
    rows = sorted(
        (row for row in rows if row["uid"] in chosen), key=lambda row: digest([asked.seed, "order", row["uid"]])
    )
    unheard: list[str] = []
    heading = {
        "mode": "blind",
        "title": declared.label,
        "set": found.fingerprint,
        "reply_column": declared.reply_column,
    }
    pages = write_pages(out, heading, _groups(declared, rows, len(rows) < len(found.tasks), unheard))
    if not pages:
        raise InputError(f"None of the rows can be played. {unheard[0]}")
    warnings = [f"Left out {counted(len(unheard), 'row')} that cannot be played. {unheard[0]}"] if unheard else []
    if not source.sample and not all(declared.may_redistribute(found.tasks[row["uid"]]) for row in rows):
        warnings.append("The page holds audio that may not be redistributed. Do not publish it.")
    return {"pages": list(map(str, pages)), "rows": len(rows) - len(unheard), "warnings": warnings}


def _groups(
    benchmark: Benchmark, rows: Iterable[Row], is_drawn: bool, unheard: list[str]
) -> Iterator[tuple[Row, Sequence[Row]]]:
    for row in rows:
        try:
            if not row.get("audio") or not benchmark.valid_replies(row):
                raise InputError(row.get("absent") or f"{row['uid']} has no audio, or no options.")
            yield {"audio": playable(row["audio"]), "pictures": []}, [_item(benchmark, row, is_drawn)]
        except InputError as error:
            unheard.append(str(error))


def _item(benchmark: Benchmark, row: Row, is_drawn: bool) -> Row:
    question, replies = benchmark.question(row), list(benchmark.valid_replies(row))
    singles = [reply for reply in replies if ", " not in reply or not set(reply.split(", ")) <= set(replies)]
    options = lettered(question.options) if question else dict.fromkeys(singles, "")
    stored = {key: value for key, value in row.items() if not clips_in(value)}
    if not is_drawn:  # the data can score a whole set, so its answers stay off the page
        told = {"uid", "is_sample", *benchmark.shown_columns, *benchmark.hidden_columns} - {*benchmark.gold_columns}
        stored = {key: value for key, value in stored.items() if key in told and not isinstance(value, dict)}
    record = json.dumps({"uid": row["uid"], "config": benchmark.config, **stored}, default=str)
    return {
        "id": row["uid"],
        "task": benchmark.task_of(row),
        "question": question.text if question else row["prompt"],
        "options": [{"key": key, "text": text} for key, text in options.items()],
        "is_multiple": len(singles) < len(replies),
        "record": base64.b64encode(record.encode()).decode(),
    }
