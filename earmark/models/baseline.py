"""The model that guesses."""

from __future__ import annotations

import random
from collections.abc import Sequence

from earmark.models import Model, Reply, Request


class RandomModel(Model):
    """Draws a valid reply from the seed and the row's uid, so order and sharding change nothing."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def answer(self, requests: Sequence[Request]) -> list[Reply]:
        return [Reply(random.Random(f"{self.seed}/{r.uid}").choice(r.valid_replies or [""])) for r in requests]
