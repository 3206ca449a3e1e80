"""A visitor is told of no folder of the server, and an upload leads to no file of it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from earmark.core.run import Run
from earmark.errors import InputError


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


def refuse_outside_audio(run: Run, upload: Path) -> None:
    """A reply that is more than text may name speech, which must have come with the upload."""
    for uid, reply in run.replies.items():
        outputs = reply.outputs or {}
        for named in _audio_paths(outputs):
            if not Path(os.path.abspath(os.path.join(str(outputs.get("folder") or ""), named))).is_relative_to(upload):
                raise InputError(f"The audio {named!r} of {uid} is not in the upload.")


def _audio_paths(value: Any, key: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        yield from (path for name, inner in value.items() for path in _audio_paths(inner, str(name)))
    elif isinstance(value, list):
        yield from (path for inner in value for path in _audio_paths(inner, key))
    elif isinstance(value, str) and value and key.endswith("audio") and not key.startswith("input"):
        yield value
