"""The layouts of other tools' result files. Each follows that tool's own source, and is known by its columns."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from earmark.errors import InputError
from earmark.evaluation.messages import message_text
from earmark.loaders.tables import Record, at_path, is_true

# Where a value is: dotted paths, of which the first that holds something counts, or a function of the sample.
Place = tuple[str, ...] | Callable[[Record], Any]


@dataclass
class Layout:
    summary: str
    columns: tuple[str, ...]  # every row has these
    fields: Mapping[str, Place]  # by Earmark's name; a `row_number` counts the data's rows
    row: tuple[str, ...] = ()  # where the tool keeps its copy of the data's row
    is_own: Callable[[Record], bool] = bool  # where the columns alone are too common to tell
    samples: Callable[[list[Record]], list[Record]] = list  # one for each reply

    def __post_init__(self) -> None:
        self.__doc__ = self.summary

    def fits(self, row: Record) -> bool:
        return row.keys() >= set(self.columns) and self.is_own(row)

    def record(self, sample: Record, named: Mapping[str, Place]) -> Record:
        """The sample under Earmark's names. What the user `named` takes the place of the layout's own."""
        try:
            found = {name: value_at(sample, place) for name, place in {**self.fields, **named}.items()}
            cells = {name: cell for name, cell in found.items() if cell is not None}
            return Record({**(value_at(sample, self.row) or {}), "prediction": None, **cells}, sample.where)
        except (KeyError, TypeError, AttributeError, IndexError) as error:
            raise InputError(
                f"{sample.where}: this row does not have the layout of the first ({error!r}).", remedy="Repair it."
            ) from None


def value_at(sample: Record, place: Place) -> Any:
    if callable(place):
        return place(sample)
    for path in place:
        with suppress(KeyError):
            if (value := at_path(sample, path)) is not None:
                return value
    return None


def _lmms_reply(sample: Record) -> Any:
    replies = [sample.get("resps") or sample["filtered_resps"]]
    while any(isinstance(reply, list) for reply in replies):
        replies = [inner for reply in replies for inner in (reply if isinstance(reply, list) else [reply])]
    if any(reply != replies[0] for reply in replies):
        raise InputError(f"{sample.where}: several replies.", remedy="Pick one with --reply-column, such as resps.0.")
    return next(iter(replies), None)


def _sglang_error(sample: Record) -> Any:
    """It calls an empty reply an error, and leaves the error of a timeout blank."""
    is_answered = is_true(sample["is_success"]) or sample.get("error") == "Empty response"
    return None if is_answered else sample.get("error") or "the request failed"


def _kimi_error(sample: Record) -> str | None:
    return "the model gave no result" if sample["prediction"] == "null" and not sample["real_prompt"] else None


def _ultraeval_samples(events: list[Record]) -> list[Record]:
    samples: dict[str, Record] = {}
    for event in events:
        if not event.keys() >= {"type", "id", "data"}:
            raise InputError(f"{event.where}: not an event as UltraEval-Audio writes it.", remedy="Remove that line.")
        sample = samples.setdefault(str(event["id"]), Record({"id": event["id"]}, event.where))
        if event["type"] == "inference" and sample.get("inference", event["data"]) != event["data"]:
            raise InputError(f"{event.where}: a second reply for row {event['id']}.", remedy="Keep one run's log.")
        sample[str(event["type"])] = event["data"]
    return list(samples.values())


def _ultraeval_audio(sample: Record) -> Any:
    turns = value_at(sample, ("prompt.content",))
    parts = [part for turn in turns for part in turn.get("contents", [])] if isinstance(turns, list) else []
    return next((part["value"] for part in parts if part.get("type") == "audio"), None)


def _ultraeval_error(sample: Record) -> str | None:
    traceback = str(value_at(sample, ("error.info",)) or "the log has no reply")
    return None if "inference" in sample else traceback.strip().rpartition("\n")[2]  # a later one arose in grading


def _batch_error(sample: Record) -> Any:
    if error := value_at(sample, ("error.message", "error", "response.body.error.message")):
        return error
    response = sample["response"]
    has_reply = str(response.get("status_code", 200)) == "200" and value_at(
        sample, ("response.body.choices.0", "response.body.output")
    )
    return None if has_reply else f"no reply, with status {response.get('status_code')}"


def _output_error(sample: Record) -> Any:
    """From the `ModelOutput` that evalscope and inspect_ai share. An error after a reply arose in grading."""
    output = sample.get("model_output") or sample.get("output") or {}
    if "sample_score" in sample or (output.get("choices") and not output.get("error")):
        return None
    if value_at(Record(output, sample.where), ("choices.0.stop_reason",)) == "content_filter":
        return None
    return output.get("error") or value_at(sample, ("error.message", "error")) or "the log has no reply"


def _inspect_samples(samples: list[Record]) -> list[Record]:
    if later := [sample for sample in samples if sample.get("epoch", 1) != 1]:
        raise InputError(f"{later[0].where}: the log has several epochs, and a score takes one reply for each row.")
    return [Record(_attached(sample, sample.get("attachments") or {}), sample.where) for sample in samples]


def _attached(value: Any, attachments: Mapping[str, str]) -> Any:
    """Long texts are stored apart, under a hash."""
    if isinstance(value, dict):
        return {key: _attached(inner, attachments) for key, inner in value.items() if key != "events"}
    if isinstance(value, list):
        return [_attached(inner, attachments) for inner in value]
    found = re.fullmatch(r"attachment://(\w+)", value) if isinstance(value, str) else None
    return attachments.get(found[1], value) if found else value


LMMS_EVAL = Layout(
    "`*_samples_TASK.jsonl`, from `--log_samples`.",
    ("doc_id", "filtered_resps"),
    {"row_number": ("doc_id",), "prediction": _lmms_reply, "prompt": ("input",), "target": ("target",)},
    row=("doc", "submission"),
)
SGLANG_OMNI = Layout(
    "`mmsu_results.json`, `mmsu_predictions.jsonl` or `mmsu_results.csv`.",
    ("sample_id", "raw_response", "is_success"),
    {
        "id": ("sample_id",),
        "prediction": ("raw_response",),
        "error": _sglang_error,
        "correct_answer": ("correct_answer",),
        "correct_choice": ("correct_choice",),
    },
)
KIMI_EVALKIT = Layout(
    "`MODEL_DATASET.jsonl`.",
    ("index", "prediction", "real_prompt"),
    {
        "id": ("id",),
        "row_number": ("index",),
        "prediction": ("prediction",),
        "error": _kimi_error,
        "prompt": lambda sample: sample["real_prompt"] or sample.get("question"),
        "target": ("answer",),
    },
)
ULTRAEVAL = Layout(
    "The log of events, several to a row.",
    ("type", "id", "data"),
    {
        "id": _ultraeval_audio,
        "row_number": ("id",),
        "prediction": ("inference.content",),
        "error": _ultraeval_error,
        "prompt": ("prompt.content",),
        "target": ("eval.ref",),
    },
    is_own=lambda row: row["type"] in ("prompt", "inference", "post_process", "eval", "error"),
    samples=_ultraeval_samples,
)
OPENAI_BATCH = Layout(
    "The output or error file of a batch of chat completions or responses.",
    ("custom_id", "response"),
    {"id": ("custom_id",), "prediction": ("response.body",), "error": _batch_error, "model": ("response.body.model",)},
    is_own=lambda row: isinstance(response := row["response"] or {"body": None}, dict) and "body" in response,
)
EVALSCOPE = Layout(
    "A file of `predictions/` or of `reviews/`.",
    ("index", "messages"),
    {
        "row_number": ("index",),
        "prediction": ("sample_score.score.prediction", "model_output"),
        "error": _output_error,
        "prompt": ("messages",),
        "target": ("target",),
        "model": ("model",),
    },
    row=("metadata", "sample_score.sample_metadata"),
    is_own=lambda row: isinstance(row.get("model_output") or row.get("sample_score"), dict),
)
INSPECT = Layout(
    "A log, as `.eval` or `.json`.",
    ("id", "epoch", "input", "target"),
    {
        "id": ("metadata.id", "id"),
        "prediction": ("output",),
        "error": _output_error,
        "prompt": lambda sample: message_text(sample.get("messages") or sample["input"]),
        "choices": ("choices",),
        "target": ("target",),
        "model": ("output.model",),
    },
    row=("metadata",),
    is_own=lambda row: isinstance(row.get("output", {}), dict),
    samples=_inspect_samples,
)
AUDIOBENCH = Layout(
    "A log of replies, or of word errors. Neither has ids.",
    ("text", "answer", "task_type", "model_prediction"),
    {"id": ("id",), "prediction": ("model_prediction",), "prompt": ("text",), "target": ("answer",)},
)
AUDIOBENCH_SCORES = Layout(
    AUDIOBENCH.summary,
    ("reference", "prediction", "wer"),
    {"id": ("id",), "prediction": ("prediction",), "target": ("reference",)},
    is_own=lambda row: len(row) == 3,
)
LAYOUTS = (
    LMMS_EVAL, SGLANG_OMNI, KIMI_EVALKIT, ULTRAEVAL, OPENAI_BATCH, EVALSCOPE, INSPECT, AUDIOBENCH, AUDIOBENCH_SCORES,
)  # fmt: skip
