"""Two systems that understand nothing. Both say the same recorded sentences."""

from __future__ import annotations

import random
from functools import cache

from earmark.loaders.audio import Samples, load_mono
from earmark.loaders.clips import FileClip
from earmark.loaders.source import SAMPLES
from earmark.models.duplex.speech import RATE
from earmark.models.realtime.python_agent import STOP


@cache
def canned_reply() -> Samples:
    return load_mono(FileClip(SAMPLES / "humdial" / "reply.ogg"), RATE)[0]


class TurnTaker:
    """Speaks once the user has been quiet for a while, and yields to any sound."""

    def __init__(self, patience: float = 0.7, loudness: float = 0.01) -> None:
        self.patience, self.loudness = patience, loudness
        self._quiet_for = 0.0
        self._owes_reply = False

    def process(self, chunk: Samples) -> Samples | str | None:
        if chunk.std() > self.loudness:
            self._quiet_for, self._owes_reply = 0.0, True
            return STOP
        self._quiet_for += len(chunk) / RATE
        if self._owes_reply and self._quiet_for >= self.patience:
            self._owes_reply = False
            return canned_reply()
        return None


class RandomTalker:
    """Starts and stops at seeded random moments, about every three seconds."""

    def __init__(self, seed: int, uid: str) -> None:
        self._random, self._is_speaking = random.Random(f"{seed}/{uid}"), False

    def process(self, chunk: Samples) -> Samples | str | None:
        if self._random.random() >= len(chunk) / RATE / 3:
            return None
        self._is_speaking = not self._is_speaking
        return canned_reply() if self._is_speaking else STOP
