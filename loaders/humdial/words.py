"""Word-timed transcripts, in the challenge's form: `text`, and `chunks` of `text` and `timestamp`."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from earmark.errors import InputError


class Word(NamedTuple):
    text: str
    start: float
    end: float


def parse_words(transcript: Any, name: object) -> list[Word]:
    chunks = transcript.get("chunks") if isinstance(transcript, dict) else None
    if not isinstance(chunks, list) or (not chunks and str(transcript.get("text") or "").strip()):
        raise InputError(f"{name} has no `chunks` of timed words. Transcribe it with word timestamps.")
    words = []
    for number, chunk in enumerate(chunks, 1):
        try:
            start, end = chunk["timestamp"]
            word = Word(str(chunk["text"]).strip(), float(start), float(start if end is None else end))
        except (KeyError, TypeError, ValueError):
            word = Word("", math.nan, math.nan)
        if not math.isfinite(word.start + word.end):
            raise InputError(f"{name}, chunk {number}: expected `text` and `timestamp` as [start, end] in seconds.")
        if word.text:
            words.append(word)
    return sorted(words, key=lambda word: word.start)


def as_transcript(words: list[Word]) -> dict[str, Any]:
    chunks = [{"text": word.text, "timestamp": [round(word.start, 3), round(word.end, 3)]} for word in words]
    return {"text": " ".join(word.text for word in words), "chunks": chunks}
