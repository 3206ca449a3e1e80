"""Messages as a visitor needs them, who has the page's controls and neither a shell nor the server's files."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from earmark.errors import Message

_CHECK_CHOICES = "Check the choices under “Benchmark” and “Score against”."
_NO_JUDGE = "This page has no judge or speech recogniser; Earmark on your own machine can use them."
_REMEDIES = {
    "--benchmark": "Choose it under “Benchmark”.",
    "--config": "Choose the benchmark, and then its config if it has several.",
    "--data": _CHECK_CHOICES,
    "--sample": _CHECK_CHOICES,
    "--id-column": "If the ids are in a column of another name, give that under “Column names”.",
    "--reply-column": "Name the column of replies under “Column names”.",
    "--rows": "Download the rows to see how each reply was read.",
    "--ratings": "Download the rating sheet, have people fill it in, and upload it under “People's ratings”.",
    "--judge-model": _NO_JUDGE,
    "--audio-judge-model": _NO_JUDGE,
    "--asr": _NO_JUDGE,
}
_FLAG = re.compile(r"(?<![^\s(`])--[a-z][a-z-]*")
_FOR_A_SHELL = re.compile(rf"{_FLAG.pattern}|`earmark |pip install|\bdocs/|\b(the|its) command\b|\b[a-z_]+=")
_OTHER_BENCHMARK = re.compile(r"`earmark score \w+`")


def _sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.?]) (?=[A-Z])", text)


def for_visitor(said: object) -> str:
    """The cause, what the remedy says that needs no shell, and the page's own advice for its flags."""
    message = Message.of(said)
    first, *rest = _sentences(message.cause)
    # Plain text is all cause, and a plug-in's or a stored message may end in advice for a shell.
    advice = [sentence for sentence in rest if _FLAG.search(sentence) or "`earmark " in sentence]
    kept = [sentence for sentence in rest if sentence not in advice]
    kept += [sentence for sentence in _sentences(message.remedy) if sentence and not _FOR_A_SHELL.search(sentence)]
    flags = [
        *message.flags,
        *_FLAG.findall(" ".join(advice)),
        *["--benchmark"] * bool(_OTHER_BENCHMARK.search(message)),
    ]
    if "--data" in flags:  # the advice for it covers the config too
        flags = [flag for flag in flags if flag != "--config"]
    return " ".join([first, *kept, *dict.fromkeys(_REMEDIES[flag] for flag in flags if flag in _REMEDIES)])


def encodable(text: str) -> str:
    """Half a surrogate pair, which models do emit, cannot be sent to a browser."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)


class PathHider:
    """Takes the server's folders out of text. Each has words to stand in its place, or none."""

    def __init__(self, folders: Mapping[Path, str]) -> None:
        self.words = {form: words for folder, words in folders.items() for form in (str(folder), str(folder.resolve()))}
        listed = "|".join(map(re.escape, sorted(self.words, key=len, reverse=True)))
        self.pattern = re.compile(f"({listed})({re.escape(os.sep)}?)")

    def text(self, text: str) -> str:
        return self.pattern.sub(lambda found: (words := self.words[found[1]]) and words + found[2], text)

    def data(self, value: Any) -> Any:
        """A copy of anything that JSON can hold."""
        if isinstance(value, dict):
            return {key: self.data(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return list(map(self.data, value))
        return self.text(value) if isinstance(value, str) else value
