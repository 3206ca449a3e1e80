"""Step 4: reviewers' sheets, and what their decisions come to."""

from __future__ import annotations

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from earmark.construction.ledger import Ledger
from earmark.errors import InputError, counted, name_some
from earmark.loaders import Row
from earmark.loaders.tables import Record, cell_text, id_text, stream_records
from earmark.support.storage import Journal, json_bytes, replacing

FORMAT_VERSION = 1
DECISIONS = "reviews.jsonl"
COLUMNS = (
    "item", "reviewer", "decision", "note", "audio", "task", "question", "options", "answer", "transcript",
    "description", "answerable_from_text",
)  # fmt: skip
_QUESTION = ("task", "question", "options", "answer")
_SPELLINGS = {
    "accept": ("accept", "accepted", "yes", "y", "keep", "pass", "ok", "true", "1", "通过", "是"),
    "reject": ("reject", "rejected", "no", "n", "discard", "fail", "false", "0", "不通过", "否"),
}


def sheet_row(item: Row) -> Row:
    record = item["record"]
    cells = {
        **record,
        **{key: item[key] for key in ("item", "transcript", "description")},
        "audio": record["audio_path"],
        "task": record["sub-category"],
        "options": " | ".join(record["choice"]),
    }
    return {column: cells.get(column, "") for column in COLUMNS}


def _cell(record: Record, column: str) -> str:
    return " ".join(id_text(record[column]).split()) if cell_text(record.get(column)) else ""


def _person(name: str) -> str:
    """One for all the ways to type a name: its case, Unicode form, width, spaces and punctuation."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "".join(char for char in folded if unicodedata.category(char)[0] not in "PZC")


def is_filled_in(path: Path) -> bool:
    try:
        return any(_cell(r, "decision") or _cell(r, "note") for r in stream_records(path, COLUMNS))
    except InputError:
        return path.exists() and len(path.read_bytes().splitlines()) > 1  # someone has saved it otherwise


def _sheet(path: Path) -> Iterator[tuple[Record, Row]]:
    """Each row, with its decision if it has one. A name that the sheet gives once holds for all its rows."""
    names = {_person(name): name for r in stream_records(path, COLUMNS) if (name := _cell(r, "reviewer"))}
    for record in stream_records(path, COLUMNS):
        if "item" not in record:
            raise InputError(f"{record.where}: no column `item`. Fill in a copy of review.csv, or use review.html.")
        if not (written := _cell(record, "decision")):
            yield record, {}
            continue
        decision = next((word for word, known in _SPELLINGS.items() if written.lower().rstrip(".") in known), None)
        if decision is None:
            raise InputError(
                f"{record.where}: decision is {written!r}.", remedy="Write accept or reject, or leave it empty."
            )
        reviewer = _cell(record, "reviewer") or (next(iter(names.values())) if len(names) == 1 else "")
        if not reviewer:
            raise InputError(f"{record.where}: no value for reviewer.", remedy="Say whose decision this is.")
        if re.search("[?\ufffd]", reviewer):  # it would count as another person, or two people as one
            raise InputError(
                f"{record.where}: the name {reviewer!r} has lost letters.", remedy="Save the sheet as CSV UTF-8."
            )
        found = {"item": _cell(record, "item").lower(), "reviewer": reviewer, "decision": decision}
        yield record, {"format_version": FORMAT_VERSION, **found, "note": _cell(record, "note")}


def _parts(column: str, text: str, ignored: str) -> list[str]:
    """A cell without what a spreadsheet changes. A later build may list the options in another order."""
    tidy = unicodedata.normalize("NFKC", re.sub(ignored, "", text)).casefold().lstrip("'")
    return sorted(re.split({"options": r"\|", "answer": ","}.get(column, "\0"), tidy))


def _edits(row: Record, written: Row) -> Iterator[str]:
    for column in _QUESTION:
        shown = _cell(row, column)
        is_garbled = not written[column].isascii() and shown.count("?") + shown.count("\ufffd") > written[column].count(
            "?"
        )
        ignored = r"[^!-~]|\?" if is_garbled else r"\s"
        if shown and _parts(column, shown, ignored) != _parts(column, written[column], ignored):
            yield f"{column} is {shown!r}, where the set has {written[column]!r}"


class Decisions:
    """Each reviewer's latest decision on each question."""

    def __init__(self, folder: Path, ledger: Ledger) -> None:
        self.path, self.ledger = folder / DECISIONS, ledger
        ledger.ask("CREATE TABLE decisions (item, reviewer, decision, place, record, UNIQUE (item, reviewer))")
        for number, record in Journal(self.path):
            if not record or record.get("format_version") != FORMAT_VERSION or record.get("decision") not in _SPELLINGS:
                raise InputError(
                    f"{self.path}, line {number} is damaged, or comes from a newer Earmark.", remedy="Restore it."
                )
            self._put(record, None)

    def _put(self, record: Row, place: str | None) -> None:
        key, text = (record["item"], _person(record["reviewer"])), json_bytes(record).decode()
        self.ledger.ask("REPLACE INTO decisions VALUES (?, ?, ?, ?, ?)", *key, record["decision"], place, text)

    def apply(self, sheets: Sequence[Path], blank: Iterable[Row]) -> None:
        """Store the sheets' decisions, all or none. `blank` has the rows as the set has them."""
        for row in blank:
            self.ledger.note("blank", row["item"], json.dumps({column: row[column] for column in _QUESTION}))
        for path in sheets:
            if not sum(self._take(row, record) for row, record in _sheet(path)):
                raise InputError(f"{path} has no decision yet. No sheet was applied.")
        with replacing(self.path) as scratch, scratch.open("wb") as file:
            file.writelines(map(json_bytes, self.ledger.records("decisions")))

    def _take(self, row: Record, record: Row) -> bool:
        """Whether the row holds a decision."""
        item = _cell(row, "item").lower()
        if not (written := self.ledger.noted("blank", item)):
            is_new = self.on(item).get(_person(record["reviewer"])) != record["decision"] if record else not item
            if is_new and (record or _cell(row, "question")):
                raise InputError(
                    f"{row.where}: the set has no question {item!r}. The row may be for an earlier build.",
                    remedy="Delete the row. No sheet was applied.",
                )
            return bool(record)
        edits = list(_edits(row, json.loads(written)))
        if edits and record.get("decision") != "reject":
            raise InputError(
                f"{row.where}: {edits[0]}. A sheet cannot change a question.",
                remedy="Reject the question, or undo the edit. No sheet was applied.",
            )
        if not record:
            return False
        if others := self.ledger.ask(
            "SELECT place FROM decisions WHERE item = ? AND reviewer = ? AND decision != ? AND place NOT NULL",
            *(item, _person(record["reviewer"]), record["decision"]),
        ):
            raise InputError(
                f"{row.where}: {record['reviewer']} decided otherwise at {others[0][0]}.", remedy="Keep one."
            )
        self._put({**record, "note": "; ".join(filter(None, [record["note"], *edits]))}, row.where)
        return True

    def on(self, item: str) -> dict[str, str]:
        return dict(self.ledger.ask("SELECT reviewer, decision FROM decisions WHERE item = ?", item))


def verdict(votes: Iterable[str], needed: int) -> str:
    counts = Counter(votes)
    return "rejected" if counts["reject"] else "accepted" if counts["accept"] >= needed else "pending"


def summary(decisions: Iterable[dict[str, str]], needed: int) -> Row:
    """The figures of a review, from each question's decisions by reviewer."""
    verdicts: Counter[str] = Counter()
    tallies: Counter[tuple[int, int]] = Counter()  # how many questions have these counts of votes and of accepts
    reviewers: set[str] = set()
    for votes in decisions:
        verdicts[verdict(votes.values(), needed)] += 1
        tallies[len(votes), list(votes.values()).count("accept")] += 1
        reviewers.update(votes)
    # One vote rejects a question but several accept it, so counting half-reviewed ones would lower the rate.
    complete = sum(count for (votes, _), count in tallies.items() if votes >= needed)
    shared = {tally: count for tally, count in tallies.items() if tally[0] > 1}
    unanimous = sum(count for (votes, accepts), count in shared.items() if accepts in (0, votes))
    return {
        "reviewers_needed": needed,
        "reviewers": len(reviewers),
        **{name: verdicts[name] for name in ("accepted", "rejected", "pending")},
        "fully_reviewed": complete,
        "pass_rate": 100 * verdicts["accepted"] / complete if complete else None,
        "agreement": 100 * unanimous / sum(shared.values()) if shared else None,
        "kappa": _fleiss_kappa(shared),
    }


def _fleiss_kappa(tallies: dict[tuple[int, int], int]) -> float | None:
    """None where it is undefined, as when every vote is the same."""
    total = sum(tallies.values())
    share = sum(count * yes / n for (n, yes), count in tallies.items()) / total if total else 0
    if not (by_chance := 2 * share * (1 - share)):
        return None
    observed = sum(count * 2 * yes * (n - yes) / (n * (n - 1)) for (n, yes), count in tallies.items()) / total
    return 1 - observed / by_chance


def in_words(review: Row) -> str:
    if not review["reviewers"]:
        return "Nobody has reviewed the questions."
    figures = [
        f"{name} {review[key]:.{digits}f}{unit}"
        for key, name, digits, unit in (
            ("pass_rate", "pass rate", 1, "%"),
            ("agreement", "unanimous on", 1, "%"),
            ("kappa", "Fleiss's kappa", 2, ""),
        )
        if review[key] is not None
    ]
    return (
        f"{counted(review['reviewers'], 'reviewer')}, and {review['reviewers_needed']} must accept a question: "
        "{accepted:,} accepted, {rejected:,} rejected, {pending:,} pending".format_map(review)
        + (f" ({name_some(figures)})." if figures else ".")
    )
