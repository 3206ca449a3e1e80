"""Word timings from a transformers Whisper model or a transcription endpoint, cached on disk."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Sequence
from functools import partial
from typing import Any

from earmark.errors import unshared
from earmark.loaders.audio import Samples
from earmark.loaders.humdial.words import Word
from earmark.models import ModelSettings
from earmark.models.cache_identity import tied_to_weights
from earmark.models.duplex.speech import RATE, Span
from earmark.models.registry import back_end
from earmark.settings import Calls
from earmark.support.budget import Budget
from earmark.support.calls import Caller
from earmark.support.storage import Cache, digest

_ENDPOINT_CONCURRENCY = 8


def _key(stretch: Samples, language: str) -> str:
    return digest([hashlib.sha256(stretch.tobytes()).hexdigest(), language])


class Transcriber:
    """`spec` is `hf:REPO` or `openai:NAME`."""

    def __init__(self, spec: str, base_url: str | None = None, calls: Calls | None = None) -> None:
        calls = calls or Calls()
        kind, target = back_end(spec, "asr")
        key = (os.environ.get("EARMARK_ASR_API_KEY") or calls.shared_key.key_for(base_url)) if kind.is_remote else None
        if key == "" and not base_url:
            raise unshared("recogniser", "EARMARK_ASR_API_KEY")
        self.recogniser = kind.open_recogniser(target, ModelSettings(base_url, key, timeout=calls.timeout))
        self.budget = calls.budget if kind.is_remote else Budget()
        self.threads = (calls.concurrency or _ENDPOINT_CONCURRENCY) if kind.is_remote else None
        identities = tied_to_weights(kind, target, [[spec, self.recogniser.endpoint]])
        self.caches = [Cache("transcripts", identity) for identity in identities]
        self.caller = Caller(calls.retries, calls.retry_wait)

    def words(self, samples: Samples, speech: Sequence[Span], language: str) -> list[Word]:
        """Each stretch of speech is transcribed apart: in silence, Whisper invents words and drifts in time."""
        words = []
        for start, end in speech:
            stretch = samples[round(start * RATE) : round(end * RATE)]
            key = _key(stretch, language)
            if (heard := self._known(key)) is None:
                heard = self.caller.call(
                    partial(self.budget.call, partial(self.recogniser.words, stretch, language), 1)
                )
                self.caches[0].put(key, heard)
            words += [Word(text, min(start + begins, end), min(start + ends, end)) for text, begins, ends in heard]
        return words

    def has_heard(self, samples: Samples, speech: Sequence[Span], language: str) -> bool:
        """Whether `words` would cost nothing."""
        stretches = (samples[round(start * RATE) : round(end * RATE)] for start, end in speech)
        return all(self._known(_key(stretch, language)) is not None for stretch in stretches)

    def _known(self, key: str) -> Any:
        return next((heard for cache in self.caches if (heard := cache.get(key)) is not None), None)

    def close(self) -> None:
        self.recogniser.close()
