"""The rulings that a judge has given before, kept apart by the model that served its name."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

from earmark.core.grader import Ruling
from earmark.errors import FatalCallError
from earmark.support.storage import Cache, digest

# Beside the rulings, this entry names the `first` and the `last` model that was seen to serve the judge.
_SERVED = "served"
_REFUSED = "refused"


class Memory:
    """`own` holds a run folder's rulings, and gains each one that is used. `served` pins a command to one model."""

    def __init__(
        self, identities: Sequence[list[Any]], is_cached: bool, own: dict[str, Ruling], served: str | None
    ) -> None:
        self._caches = [Cache("judge", identity) for identity in identities if is_cached]
        self._own, self._prefix, self._lock = own, digest(identities[:1])[:8], threading.Lock()
        seen = self._seen()
        self.served: str | None = served or seen.get("last")
        self._first: str | None = seen.get("first")

    def _seen(self) -> dict[str, Any]:
        return (self._caches and self._caches[0].get(_SERVED)) or self._own.get(self._prefix + _SERVED) or {}

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Around the calls, so that two commands never pay for the same ruling."""
        with self._caches[0].alone() if self._caches else nullcontext():
            seen = self._seen()
            self.served, self._first = self.served or seen.get("last"), seen.get("first")
            yield

    def get(self, uid: str) -> Ruling | None:
        # Rulings that name no model, as earlier releases' do not, are credited to the first that was seen after them.
        for key in dict.fromkeys([self._key(uid, self.served), *[uid] * (self.served == self._first)]):
            known = [self._own.get(self._prefix + key), *(cache.get(key) for cache in self._caches)]
            if ruling := next(filter(None, known), None):
                self._use(key, ruling)
                return ruling
        return None

    def put(self, uid: str, ruling: Ruling, served: str | None) -> None:
        with self._lock:
            before, served = self.served, served or self.served
            self.served, self._first = before or served, self._first or served
            seen = {"first": self._first, "last": served}
            for cache in self._caches[:1]:
                if served and cache.get(_SERVED) != seen:
                    cache.put(_SERVED, seen)
                cache.put(self._key(uid, served), ruling)
        if before not in (None, served):
            raise FatalCallError(
                f"The judge was served by {before!r} and is now served by {served!r}, so one score would mix two.",
                remedy="Name a fixed version, or repeat the command to have the new model give every ruling.",
            )
        self._use(self._key(uid, served), ruling)

    def refuses(self, has_asked: bool) -> bool:
        """Whether a judge found to be broken stops the command. A score that an earlier release gave still stands."""
        for cache in self._caches[:1] if has_asked else ():
            cache.put(_REFUSED, True)
        return has_asked or any(cache.get(_REFUSED) for cache in self._caches)

    def _use(self, key: str, ruling: Ruling) -> None:
        self._own[self._prefix + key] = ruling
        if self.served and self._first:
            self._own[self._prefix + _SERVED] = {"first": self._first, "last": self.served}

    @staticmethod
    def _key(uid: str, served: str | None) -> str:
        return f"{uid} {served}" if served else uid
