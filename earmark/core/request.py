"""What a model is sent."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from earmark.loaders.clips import Clip


@dataclass(frozen=True)
class Turn:
    role: Literal["system", "user", "assistant"]
    text: str
    audio: Clip | None = None
    images: tuple[bytes, ...] = ()  # JPEG files, for a back end with the role `vision`


@dataclass(frozen=True)
class Request:
    """A conversation that ends with the user's turn. It never holds the reference."""

    uid: str
    turns: tuple[Turn, ...]
    valid_replies: Sequence[str] = ()
    # For a judge: the JSON object wanted, as each key's allowed values.
    fields: Mapping[str, Sequence[str | int]] | None = None
    wants_speech: bool = False  # the benchmark rates the reply's voice
    task: str | None = None  # `transcribe`, where a speech recogniser can answer without the prompt
    language: str | None = None  # of the speech, as an ISO code

    @property
    def prompt(self) -> str:
        return self.turns[-1].text

    @property
    def clips(self) -> list[Clip]:
        return [turn.audio for turn in self.turns if turn.audio]
