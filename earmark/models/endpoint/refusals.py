"""Telling rows that a server will not take from a server that will take no row."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from earmark.errors import CallError, DeclinedError, FatalCallError, Message
from earmark.models.endpoint.faults import RefusedError

_FIRST_CHECK = 3
_MOST_BETWEEN_CHECKS = 48


def harmless_sound() -> bytes:
    """Two seconds of a tone, as a 16 kHz WAV file."""
    import numpy as np

    from earmark.loaders.audio import wav_bytes

    return wav_bytes(0.2 * np.sin(2 * np.pi * 440 * np.arange(32_000) / 16_000), 16_000)


class Refusals:
    """After a few refused calls in a row, a harmless request with the same settings shows where the fault lies.

    Counting alone would not do: a resumed run may have nothing left but its bad rows.
    """

    def __init__(self, remedy: str) -> None:
        self.remedy, self.in_a_row = remedy, 0
        self._next_check = _FIRST_CHECK
        self._verdict: str | None = None

    def stop_if_hopeless(self) -> None:
        if self._verdict:
            raise FatalCallError(self._verdict)

    def check(self, refusal: RefusedError, harmless_call: Callable[[], object]) -> None:
        """Raise `FatalCallError` if every call is refused. One thread at a time may call this."""
        if self.in_a_row < self._next_check:
            return
        with suppress(CallError, DeclinedError):  # nothing was learnt
            self.check_now(refusal, harmless_call)
        self.in_a_row, self._next_check = 0, min(2 * self._next_check, _MOST_BETWEEN_CHECKS)

    def check_now(self, refusal: RefusedError, harmless_call: Callable[[], object]) -> None:
        try:
            harmless_call()
        except RefusedError:
            is_forbidden = refusal.complaint.status == 403
            remedy = "Check that the key may use this model, from this place." if is_forbidden else self.remedy
            self._verdict = Message(f"{refusal}. It refuses a trivial request too, so every row would fail.", remedy)
            raise FatalCallError(self._verdict) from None
