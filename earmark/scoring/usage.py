"""What calls cost, and what their accounts give away: audio that was dropped, and replies cut short."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from earmark.benchmarks.base import Asking
from earmark.errors import Message, counted
from earmark.results import Row, Usage, is_cut_off

# The thriftiest audio encoders spend about 6 tokens a second, and fixed-length ones over 100 a clip.
_LEAST_TOKENS_PER_SECOND = 3
_LEAST_TOKENS_PER_CLIP = 100
_BYTES_PER_TEXT_TOKEN = 4


def total_usage(benchmark: Asking, rows: Iterable[Row], is_run: bool) -> Usage | None:
    """Of the calls whose replies are scored. None if the predictions tell nothing of their calls."""
    calls = [call for row in rows if not (row.get("error") or row.get("missing")) for call in benchmark.calls_of(row)]
    accounts = [call["usage"] for call in calls if isinstance(call.get("usage"), dict)]
    if not (is_run or accounts):
        return None

    def total(key: str) -> float:
        return math.fsum(
            value
            for account in accounts
            if isinstance(value := account.get(key), (int, float)) and math.isfinite(value)
        )

    return {
        "calls": len(calls),
        "prompt_tokens": round(total("prompt_tokens")),
        "completion_tokens": round(total("completion_tokens")),
        "audio_tokens": round(total("audio_tokens")),
        "audio_seconds": round(total("audio_seconds"), 3),
    }


def usage_warnings(rows: Iterable[Mapping[str, Any]]) -> list[str]:
    calls, truncated, notes = [], 0, Counter[str]()
    for row in rows:
        if isinstance(noted := row.get("reply_notes"), list):
            notes.update(set(map(str, noted)))
        truncated += is_cut_off(row)
        if isinstance(usage := row.get("usage"), dict) and _can_be_weighed(usage):
            calls.append(usage)
    warnings = [f"{counted(count, 'row')} {note}." for note, count in sorted(notes.items())]
    if _is_discarding_audio(calls):
        warnings.append(
            Message(
                "The endpoint seems to be discarding the audio: its prompt token counts are no more than the text "
                "explains.",
                "Check that the model takes audio, and try another --audio-format.",
            )
        )
    if truncated:
        replies = counted(truncated, "reply was", "replies were")
        warnings.append(Message(f"{replies} cut off at the token limit.", "Consider a higher --max-tokens."))
    return warnings


def _can_be_weighed(usage: Mapping[str, Any]) -> bool:
    """A function or another tool may give an account that lacks some of these."""
    counts = [usage.get(key) for key in ("prompt_tokens", "audio_seconds", "text_bytes")]
    return all(isinstance(count, (int, float)) for count in counts) and all(counts[:2])


def _is_discarding_audio(calls: Sequence[Mapping[str, Any]]) -> bool:
    if not calls or any(call.get("audio_tokens") for call in calls):
        return False
    seconds = [call["audio_seconds"] for call in calls]
    surplus = [call["prompt_tokens"] - call["text_bytes"] / _BYTES_PER_TEXT_TOKEN for call in calls]
    mean_seconds, mean_surplus = math.fsum(seconds) / len(calls), math.fsum(surplus) / len(calls)
    if mean_surplus < _LEAST_TOKENS_PER_SECOND * mean_seconds and mean_seconds >= 1:
        return True
    if mean_surplus >= _LEAST_TOKENS_PER_CLIP:
        return False
    # The surplus might be a chat template. Audio would make it grow with the clip's length.
    spread = math.fsum((length - mean_seconds) ** 2 for length in seconds)
    if spread < 10:
        return all(call.get("audio_tokens") == 0 for call in calls)
    growth = math.fsum((x - mean_seconds) * (y - mean_surplus) for x, y in zip(seconds, surplus, strict=True))
    return bool(growth / spread < _LEAST_TOKENS_PER_SECOND)
