"""From the clips that came through to the set's draft: its questions before any review, its pairs and its audio."""

from __future__ import annotations

import filecmp
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from earmark.construction import questions
from earmark.construction.describe import FINDINGS, LAYERS
from earmark.construction.engine import Engine
from earmark.construction.prompting import Prompts
from earmark.loaders import Row
from earmark.support.sheets import csv_bytes
from earmark.support.storage import Journal, json_bytes, replacing

DRAFT = "draft.jsonl"
SET_ASIDE = "set_aside.csv"
_CLIPS = "clips.jsonl"
_ACCOUNT = (
    "id", "side", "source", "start", "end", "language", "speaker", "labels", "quality", "quality_before",
    "is_denoised", "transcript", "prior", "measures", "heard", "seen", "audio_caption", "visual_caption", *LAYERS,
    "main_emotion", *FINDINGS, "stages", "models",
)  # fmt: skip
_ORIGIN = ("source", "start", "end", "speaker", "quality", "is_denoised", "stages", "models")


def write_lines(path: Path, lines: Iterable[bytes]) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.writelines(lines)


def sheet_lines(columns: Iterable[str], records: Iterable[Row]) -> Iterator[bytes]:
    columns = list(columns)
    yield csv_bytes([columns])
    yield from (csv_bytes([[record[column] for column in columns]], for_excel=False) for record in records)


def write_set_aside(engine: Engine, name: str = SET_ASIDE) -> None:
    columns = ("source", "start", "end", "stage", "outcome", "reason")
    write_lines(engine.spec.out / name, sheet_lines(columns, engine.ledger.records("aside")))


def count_moved(engine: Engine) -> int:
    """How many clips the set in the folder has on the other side of the split."""
    for _, earlier in Journal(engine.spec.out / _CLIPS):
        if earlier:
            engine.ledger.note("earlier side", str(earlier.get("id")), str(earlier.get("side")))
    return sum(engine.ledger.noted("earlier side", clip["id"]) not in (None, clip["side"]) for clip in engine.ledger)


def assemble(engine: Engine, prompts: Prompts) -> None:
    out, ledger = engine.spec.out, engine.ledger
    for clip in ledger:
        _place(engine.store.path(clip["audio"]), out / "Audios" / f"{clip['id']}.wav")
        ledger.note("placed", clip["id"], "yes")
    write_lines(out / _CLIPS, (json_bytes({key: clip.get(key) for key in _ACCOUNT}) for clip in ledger))
    write_lines(out / DRAFT, map(_storable, _draft(engine, prompts)))


def _storable(line: Row) -> bytes:
    """`datasets` cannot hold half an emoji from a model, or a file name that is not UTF-8."""
    return json_bytes(json.loads(json.dumps(line, ensure_ascii=False).encode(errors="replace")))


def remove_stale_audio(engine: Engine) -> None:
    with os.scandir(engine.spec.out / "Audios") as files:
        for file in files:
            if file.name.startswith("clip_") and not engine.ledger.noted("placed", file.name.removesuffix(".wav")):
                os.unlink(file.path)


def _place(stored: Path, path: Path) -> None:
    """A file that is right already is left alone, so that runs on the set need not read it again."""
    if path.exists() and (path.samefile(stored) or filecmp.cmp(path, stored, shallow=False)):
        return
    with replacing(path) as scratch:
        try:
            os.link(stored, scratch)
        except OSError:
            shutil.copyfile(stored, scratch)


def _draft(engine: Engine, prompts: Prompts) -> Iterator[Row]:
    """A line per clip, with either its `pair` or its `items`."""
    dealer = questions.Dealer(engine.spec.recipe.seed)
    for clip in engine.ledger:
        line = {"id": clip["id"], "provenance": {key: clip.get(key) for key in _ORIGIN}}
        texts = {key: clip[key] for key in ("description", "transcript")}
        if clip["side"] == "hpsc":
            facts = {key: clip[key] for key in ("language", *LAYERS, "main_emotion", *FINDINGS)}
            yield {**line, "pair": {"id": clip["id"], "audio": f"Audios/{clip['id']}.wav", **texts, **facts}}
        else:
            items = list(questions.items(clip, dealer, prompts.wording(clip["language"])))
            yield {**line, **texts, "frames": clip.get("frames", []), "items": items}
