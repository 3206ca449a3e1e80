"""The shapes of rows and results. All are plain dicts, so they go to JSON and `datasets` as they are."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, TypedDict, get_args

# Any benchmark's row. Each has the keys of its benchmark's `row_type`, and once answered `Answer`'s.
Row = dict[str, Any]
# What a benchmark's `aggregate` gives, and a result as a benchmark's own tables read it.
Figures = dict[str, Any]

UnreadKind = Literal["no_option", "several", "empty", "cut_off", "refused", "blocked", "input_rejected"]
UNREAD_KINDS: tuple[UnreadKind, ...] = get_args(UnreadKind)


class DataRow(TypedDict):
    uid: str
    prompt: str


class Answer(TypedDict, total=False):
    """What became of a row. A run stores these beside the row's own columns."""

    prediction: Any
    error: str | None  # the call failed, so nothing was learnt about the model
    is_outage: bool  # it failed in a way that passes, such as a timeout or a 503
    missing: bool  # the data has the row, and the predictions do not
    unread_kind: UnreadKind  # the system would not answer, for the reason in `unread_cause`
    unread_cause: str
    finish_reason: str
    usage: dict[str, Any]
    reply_notes: list[str]
    audio_sha: str | None  # of the data's audio, before any change to it


_NO_ERROR = ("", "0", "0.0", "false", "no", "nan", "null", "none", "na", "n/a", "<na>", "-", "ok", "{}", "[]")


def is_failed(record: Mapping[str, Any]) -> bool:
    """Whether a record is a failed call, whatever stands in for its reply. A table writes "no error" in many ways."""
    error = record.get("error")
    if isinstance(error, Mapping):  # a typed table fills an absent object with nulls
        return any(error.values())
    return bool(error) and str(error).strip().lower() not in _NO_ERROR


def is_cut_off(row: Mapping[str, Any]) -> bool:
    """Whether the reply stopped at the token limit."""
    return row.get("finish_reason") == "length"


class Setup(TypedDict):
    """All that can change a score, the model aside. None stands for what a prediction file does not tell."""

    data: dict[str, Any]
    prompt: dict[str, str | None] | None
    audio: dict[str, Any] | None
    perturbations: list[str]
    model: dict[str, Any]
    scoring: dict[str, Any]
    judge: dict[str, Any] | None
    altered: list[str]  # in words, each way in which this is not the standard setup
    is_rankable: bool


class Usage(TypedDict):
    calls: int
    prompt_tokens: int
    completion_tokens: int
    audio_tokens: int
    audio_seconds: float


class ResultKeys(TypedDict):
    """What every result has. Its benchmark adds breakdowns and figures of its own, and a run adds `model`."""

    benchmark: str
    config: str
    name: str
    score: float | None
    ci95: list[float] | None
    chance: float | None
    n: int
    unread: int
    unread_by_kind: dict[str, int]
    failed: int
    not_reached: int  # those of `failed` that the run or the judge never tried
    missing: int
    failed_as_wrong: int  # those of `missing` that failed or were never tried, and were set to count as wrong
    unscored: int
    sample: bool
    partial: bool
    warnings: list[str]
    signature: str
    setup: Setup
    official: dict[str, Any] | None
    ids: dict[str, list[str]]
    usage: Usage | None
    judge: dict[str, Any] | None
    format_version: int
    earmark_version: str
