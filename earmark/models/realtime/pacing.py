"""Sending audio at the wall clock's pace, and knowing when that failed."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Awaitable, Callable, Iterator
from typing import Any, TypeVar

import numpy as np

from earmark.errors import InputError, TransientCallError
from earmark.loaders.audio import Samples
from earmark.models.realtime.agent import Agent
from earmark.models.realtime.playback import Speaker

Outcome = TypeVar("Outcome")

MAX_LAG = 0.1
ALWAYS_COUNTED = "--no-count-compute-time cannot apply: this system runs by the wall clock."
TICK = 0.02  # the longest sleep, so that a stall between two long chunks is noticed too
_MEAN_SHARE = 0.25  # lag that never lets up adds to every delay, so it gets less room than one hiccup


def chunk_length(given: float | None, default: float) -> float:
    if given is not None and not 0 < given <= 10:
        raise InputError(f"chunk_seconds is {given}.", remedy="Give a length above 0 and at most 10.")
    return given or default


def chunks(samples: Samples, size: int) -> Iterator[Samples]:
    """Copies of equal length, the last one padded with silence."""
    for start in range(0, len(samples), size):
        chunk = samples[start : start + size]
        yield chunk.copy() if len(chunk) == size else np.pad(chunk, (0, size - len(chunk)))


class Lag:
    """How late the driver was, each time that it was due to act in one conversation."""

    def __init__(self, limit: float) -> None:
        self.limit, self.worst, self.total, self.count = limit, 0.0, 0.0, 0

    def note(self, seconds: float) -> None:
        self.worst, self.total, self.count = max(self.worst, seconds), self.total + max(seconds, 0), self.count + 1
        if seconds > self.limit:
            raise _slipped(f"{seconds:.3f} s late, over the limit of {self.limit:g} s")

    def finish(self) -> None:
        if (mean := self.total / max(self.count, 1)) > (limit := self.limit * _MEAN_SHARE):
            raise _slipped(f"{mean:.3f} s late on average, over the limit of {limit:g} s")


class SlippedError(TransientCallError):
    """The driver fell behind the clock, so the recording would show the system as slower than it is."""


def _slipped(how: str) -> SlippedError:
    return SlippedError(
        f"the pacing slipped: audio went out {how}. This machine or its network is too busy; lower --concurrency"
    )


class LagSummary:
    """The lag of the conversations that were kept, and the count of those thrown away, for run.json."""

    def __init__(self) -> None:
        self._kept: list[Lag] = []
        self._slipped, self._lock = 0, threading.Lock()

    def watch(self, lag: Lag, conversation: Callable[[], Outcome]) -> Outcome:
        try:
            outcome = conversation()
            lag.finish()
        except SlippedError:
            with self._lock:
                self._slipped += 1
            raise
        if lag.count:
            self._kept.append(lag)
        return outcome

    def facts(self) -> dict[str, Any]:
        kept = list(self._kept)
        pacing = {
            "conversations": len(kept),
            "slipped": self._slipped,
            "worst_lag": round(max((lag.worst for lag in kept), default=0), 4),
            "mean_lag": round(sum(lag.total for lag in kept) / max(sum(lag.count for lag in kept), 1), 4),
        }
        return {"pacing": pacing} if kept or self._slipped else {}


class Line:
    """A microphone and a loudspeaker for an open agent. The timeline starts when it is made."""

    def __init__(self, agent: Agent, chunk_seconds: float, lag: Lag) -> None:
        self.agent, self.lag, self.size = agent, lag, max(1, round(chunk_seconds * agent.input_rate))
        self._time = asyncio.get_running_loop().time
        self._began, self._sent = self._time(), 0
        self.speaker = Speaker(agent.output_rate, self.clock)

    def clock(self) -> float:
        return self._time() - self._began

    async def say(self, samples: Samples) -> None:
        """Each chunk goes out when its last sample has been spoken, as from a microphone."""
        for chunk in chunks(samples, self.size):
            self._sent += self.size
            due = self._sent / self.agent.input_rate
            while True:
                wakes = min(due, self.clock() + 1.5 * TICK)
                await asyncio.sleep(wakes - self.clock())
                self.lag.note(self.clock() - wakes)
                if wakes == due:
                    break
            await self.agent.send(chunk)

    async def during(self, talk: Awaitable[Outcome]) -> Outcome:
        """Listen to the agent for as long as `talk` lasts."""
        talking, listening = asyncio.ensure_future(talk), asyncio.ensure_future(self.agent.listen(self.speaker))
        try:
            await asyncio.wait([talking, listening], return_when=asyncio.FIRST_COMPLETED)
            if listening.done():  # it has read the server's reason, where a send only finds the line dead
                listening.result()
                if not talking.done():
                    raise TransientCallError("the system stopped answering before the recording ended")
            outcome = talking.result()
        finally:
            talking.cancel()
            listening.cancel()
            await asyncio.gather(talking, listening, return_exceptions=True)
        await self.agent.confirm()
        return outcome
