"""`earmark listen`: a page on which a person answers a benchmark blind, for a human baseline."""

from __future__ import annotations

import base64
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from earmark.benchmarks.registry import Named, load_benchmark
from earmark.construction.pages import playable, write_pages
from earmark.core.benchmark import Benchmark, Filter
from earmark.core.example import Example
from earmark.errors import InputError, counted, warned
from earmark.loaders import Row
from earmark.loaders.clips import clips_in
from earmark.loaders.prompts import lettered
from earmark.loaders.source import Source
from earmark.runs.selection import fingerprint, select
from earmark.settings import Positive, parse, refuse_unknown, setting
from earmark.support.storage import digest


@dataclass(frozen=True)
class ListenSettings:
    limit: Positive | None = setting(None, "ask N rows, drawn evenly across tasks as a run draws them", "N")
    seed: int = setting(0, "the seed for --limit and for the order of the rows", "N")


def listen(benchmark: Named, out: str | os.PathLike[str], **settings: Any) -> list[Path]:
    """Write the offline page on which a person answers a benchmark. A large one takes several, which are returned."""
    return list(map(Path, warned(write_blind_pages(benchmark, Path(out), **settings))["pages"]))


def write_blind_pages(benchmark: Named, out: Path, config: str | None = None, **given: Any) -> dict[str, Any]:
    declared = load_benchmark(benchmark, config)
    refuse_unknown(given, declared.label, ListenSettings, Source, Filter, declared.data.settings)
    source, asked = declared.source(given), parse(ListenSettings, given)
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out} must end in .html.")
    data = declared.load(source) if declared.data.columns.options else []
    if not any(example.options for example in data):
        raise InputError(f"{declared.label} has no multiple-choice questions for a person to answer.")
    # In the data's own order, a run of one label would give the answers away.
    chosen = sorted(select(data, asked.limit, asked.seed, None), key=lambda e: digest([asked.seed, "order", e.id]))
    unheard: list[str] = []
    heading = {
        "mode": "blind",
        "title": declared.label,
        "set": fingerprint(data),
        "reply_column": declared.data.columns.reply,
    }
    pages = write_pages(out.expanduser(), heading, _groups(declared, chosen, len(chosen) < len(data), unheard))
    if not pages:
        raise InputError(f"None of the rows can be played. {unheard[0]}")
    warnings = [f"Left out {counted(len(unheard), 'row')} that cannot be played. {unheard[0]}"] if unheard else []
    if not source.sample and not all(declared.card.may_redistribute(example.task) for example in chosen):
        warnings.append("The page holds audio that may not be redistributed. Do not publish it.")
    return {"pages": list(map(str, pages)), "rows": len(chosen) - len(unheard), "warnings": warnings}


def _groups(
    benchmark: Benchmark, examples: Iterable[Example], is_drawn: bool, unheard: list[str]
) -> Iterator[tuple[Row, Sequence[Row]]]:
    for example in examples:
        try:
            if not example.audio or not benchmark.asking.valid_replies(example):
                raise InputError(example.row.get("absent") or f"{example.id} has no audio, or no options.")
            yield {"audio": playable(example.audio), "pictures": []}, [_item(benchmark, example, is_drawn)]
        except InputError as error:
            unheard.append(str(error))


def _item(benchmark: Benchmark, example: Example, is_drawn: bool) -> Row:
    replies, columns = list(benchmark.asking.valid_replies(example)), benchmark.data.columns
    singles = [reply for reply in replies if ", " not in reply or not set(reply.split(", ")) <= set(replies)]
    options = lettered(example.options) or dict.fromkeys(singles, "")
    stored = {key: value for key, value in example.row.items() if not clips_in(value)}
    if not is_drawn:  # the data can score a whole set, so its answers stay off the page
        told = {"uid", "is_sample", *columns.options, *columns.hidden} - {*columns.reference}
        stored = {key: value for key, value in stored.items() if key in told and not isinstance(value, dict)}
    record = json.dumps({"uid": example.id, "config": benchmark.config, **stored}, default=str)
    return {
        "id": example.id,
        "task": benchmark.display.task_label(example.task),
        "question": example.question if example.options else example.prompt,
        "options": [{"key": key, "text": text} for key, text in options.items()],
        "is_multiple": len(singles) < len(replies),
        "record": base64.b64encode(record.encode()).decode(),
    }
