"""Playing a row's inputs to a duplex system, and what is stored of its replies."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from earmark.benchmarks.humdial.listening import OUTPUTS, beside
from earmark.loaders.humdial.words import as_transcript
from earmark.models import Request, Turn
from earmark.loaders import Row

if TYPE_CHECKING:
    from earmark.benchmarks.base import Session


def answer(row: Row, session: Session) -> Row:
    """The fields to store for a row: each output's path, with the system's own words and usage where it gave them."""
    calls = {key: _record(row, key, session) for key in OUTPUTS if row[key]}
    prediction = {key: call["path"] for key, call in calls.items()}
    for key, call in calls.items():
        prediction.update({beside(key, what): call[what] for what in ("transcript", "usage") if call.get(what)})
    return {"prediction": prediction, **notes_of(calls.values())}


def notes_of(calls: Iterable[Row]) -> Row:
    """The notes of a row's several calls, each once."""
    notes = list(dict.fromkeys(note for call in calls for note in call.get("reply_notes", ())))
    return {"reply_notes": notes} if notes else {}


def _record(row: Row, key: str, session: Session) -> Row:
    name = f"{row['uid']}/{key}"
    if kept := session.kept(name):
        return kept
    system = [Turn("system", text)] if (text := session.presentation.system_prompt) else []
    reply = session.ask([Request(row["uid"], (*system, Turn("user", "", row[key])))])[0]
    more = {
        "transcript": reply.words and as_transcript(reply.words),
        "usage": reply.usage,
        "reply_notes": reply.notes,
    }
    path = session.save_audio(name, reply.audio or b"")
    return session.keep(name, {"path": path, **{what: value for what, value in more.items() if value}})
