"""Step 5: the draft, less what reviewers rejected, as files that load like HPSU's. It calls no model."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from earmark.construction import review
from earmark.construction.card import card
from earmark.construction.files import CARD, DRAFT, is_foreign, sheet_lines, write_lines
from earmark.construction.ledger import Ledger
from earmark.construction.pages import data_url, playable, write_pages
from earmark.construction.settings import Publication
from earmark.construction.store import Store
from earmark.errors import InputError
from earmark.loaders import Row
from earmark.loaders.clips import FileClip
from earmark.loaders.hpsu import built
from earmark.loaders.hpsu.files import HINTED_QUESTIONS, QUESTIONS
from earmark.loaders.hpsu.hpsc import PAIRS
from earmark.loaders.hpsu.records import MULTIPLE, TASKS
from earmark.loaders.prompts import lettered
from earmark.support.storage import Journal, json_bytes, write_json
from earmark.version import __version__

_USUAL_REVIEWERS = 3


class Draft:
    def __init__(self, out: Path) -> None:
        self.path = out / DRAFT

    def clips(self, key: str) -> Iterator[Row]:
        if not self.path.exists():
            raise InputError(f"{self.path} is missing.", remedy="Repeat the command that built the set.")
        for number, line in Journal(self.path):
            if line is None:
                raise InputError(
                    f"{self.path}, line {number} is damaged.", remedy="Restore it, or delete it and repeat the build."
                )
            if key in line:
                yield line

    def items(self, key: str = "items") -> Iterator[Row]:
        for clip in self.clips(key):
            yield from ({**_without(clip, key), **item} for item in clip[key])


def publish(out: Path, asked: Publication, manifest: Row) -> Row:
    """`manifest` has the set's name and what the build found. Returns it as written."""
    name = asked.name or manifest["name"]
    needed = asked.reviewers or manifest.get("review", {}).get("reviewers_needed") or _USUAL_REVIEWERS
    with closing(Ledger()) as ledger:
        draft, decisions = Draft(out), review.Decisions(out, ledger)
        if asked.review:
            decisions.apply(asked.review, map(review.sheet_row, draft.items()))

        def kept() -> Iterator[tuple[Row, Row]]:
            for item in draft.items():
                votes = decisions.on(item["item"])
                if (verdict := review.verdict(votes.values(), needed)) != "rejected":
                    status = built.REVIEWED if verdict == "accepted" else built.UNREVIEWED
                    origin = {"item": item["item"], "answer_from": item["answer_from"], "accepted_by": len(votes)}
                    marks = {"built_set": name, "review_status": status, "provenance": {**item["provenance"], **origin}}
                    yield {**item["record"], **marks}, item["hints"]

        for_reviewers = _write_review(out, name, draft)  # first, as it may refuse
        _write_array(out / QUESTIONS, (record for record, _ in kept()))
        _write_array(out / HINTED_QUESTIONS, ({**_without(r, "question"), **hints} for r, hints in kept() if hints))
        marks = {"built_set": name, "review_status": built.UNREVIEWED}
        pairs = ({**clip["pair"], **marks, "provenance": clip["provenance"]} for clip in draft.clips("pair"))
        write_lines(out / PAIRS, map(json_bytes, pairs))
        summary = review.summary((decisions.on(item["item"]) for item in draft.items()), needed)
        tasks = Counter((record["sub-category"], record["answerable_from_text"]) for record, _ in kept())
        manifest = {
            **manifest,
            "name": name,
            "earmark_version": __version__,
            "review_status": built.REVIEWED if summary["accepted"] and not summary["pending"] else built.UNREVIEWED,
            "hpsc_pairs": sum(1 for _ in draft.clips("pair")),
            "questions": tasks.total(),
            "answerable_from_text": sum(count for (_, is_flagged), count in tasks.items() if is_flagged),
            "by_task": {
                task: {"questions": tasks[task, True] + tasks[task, False], "answerable_from_text": tasks[task, True]}
                for task in TASKS
            },
            "review": summary,
            **for_reviewers,
        }
    write_lines(out / CARD, [card(manifest).encode(errors="replace")])
    write_json(out / built.MANIFEST, manifest)
    return manifest


def _without(record: Row, column: str) -> Row:
    return {key: value for key, value in record.items() if key != column}


def _write_array(path: Path, records: Iterable[Row]) -> None:
    def lines() -> Iterator[bytes]:
        yield b"["
        yield from (b"," * bool(number) + b"\n" + json_bytes(record)[:-1] for number, record in enumerate(records))
        yield b"\n]\n"

    write_lines(path, lines())


def _write_review(out: Path, name: str, draft: Draft) -> Row:
    # Someone may have filled in the blank sheet where it lies.
    names = ("review.csv" if number == 1 else f"review-blank-{number}.csv" for number in range(1, 10_000))
    sheet = next(out / each for each in names if not (is_foreign(out / each) or review.is_filled_in(out / each)))
    write_lines(sheet, sheet_lines(review.COLUMNS, map(review.sheet_row, draft.items())))
    heading = {"mode": "review", "title": f"Review of {name}", "set": None, "columns": review.COLUMNS}
    pages = write_pages(out / "review.html", heading, (_group(out, clip) for clip in draft.clips("items")))
    return {"review_sheet": sheet.name, "review_pages": [page.name for page in pages]}


def _group(out: Path, clip: Row) -> tuple[Row, Sequence[Row]]:
    frames = (Store(out).path(name) for name in clip["frames"])
    media = {
        "audio": playable(FileClip(out / "Audios" / f"{clip['id']}.wav")),
        "pictures": [data_url(path.read_bytes(), "image/jpeg") for path in frames if path.exists()],
    }
    return media, [
        {
            "id": item["item"],
            "task": item["record"]["sub-category"],
            "question": item["record"]["question"],
            "options": _marked_options(item["record"]),
            "row": review.sheet_row({**clip, **item}),
        }
        for item in clip["items"]
    ]


def _marked_options(record: Row) -> list[Row]:
    answers = record["answer"].split(",") if record["metric"] == MULTIPLE else [record["answer"]]
    marks = {**{text: grade for grade, text in (record["attributes"] or {}).items()}, **dict.fromkeys(answers, "true")}
    return [{"key": key, "text": text, "mark": marks.get(text, "")} for key, text in lettered(record["choice"]).items()]
