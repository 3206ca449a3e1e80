"""The replies in a prediction file, whatever its format and whatever their column is called."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from earmark.errors import InputError, name_some
from earmark.loaders.tables import Record, at_path, leaves, read_records
from earmark.results import is_failed
from earmark.support.limits import MAX_REPLY_CHARS

# `answer` is not among them: benchmarks keep the gold answer there.
REPLY_COLUMNS = (
    "prediction", "response", "model_output", "model_prediction", "model_response", "model_answer",
    "prediction_raw", "output", "reply", "pred", "predicted", "completion", "generation", "generated_text",
)  # fmt: skip
# Looked for only where those are absent: first the whole reply, and then what a script made of it.
_RAW_COLUMNS = (
    "raw_response", "raw_output", "raw_model_output", "raw_model_outputs", "raw_prediction", "response_text",
    "output_text", "answer_prediction", "predictions", "responses", "outputs", "model_outputs",
    "predict", "generated", "generated_answer", "model_reply",
)  # fmt: skip
_PARSED_COLUMNS = ("predicted_answer", "pred_answer", "predicted_choice", "predicted_letter", "extracted_answer")
ANY_REPLY_COLUMN = (*REPLY_COLUMNS, *_RAW_COLUMNS, *_PARSED_COLUMNS)
RECORD_COLUMNS = ("uid", "error", "is_sample", "config")
_WORDS = (None, "text", "input_text", "output_text", "message")
_NESTED_REPLY = re.compile(
    rf"(answers|results?|model|message|inference)\.(answer|text|content|{'|'.join(ANY_REPLY_COLUMN)})", re.IGNORECASE
)


def read_replies(path: Path, columns: Sequence[str], usual: str, chosen: str | None = None) -> list[Record]:
    """A file's records, each with its reply under `prediction`."""
    records = read_records(path, (*RECORD_COLUMNS, *ANY_REPLY_COLUMN, usual, *columns, *filter(None, [chosen])))
    candidates = _reply_columns(records, usual, chosen)
    if not candidates:
        names = sorted({name for record in records[:20] for name in leaves(record)})
        raise InputError(
            f"{path} has no {chosen or usual!r} column; it has {name_some(names, 16)}.",
            remedy="Name the column that holds the replies with --reply-column.",
        )
    for record in records:
        held = held_at(record, candidates)
        reply = next(iter(held.values()), None)
        if len(held) > 1 and any(value != reply for value in held.values()):
            raise InputError(
                f"{record.where}: {name_some(held)} could each be the reply, and they differ.",
                remedy="Name the right one with --reply-column.",
            )
        # A script that nests its reply leaves the field out where it found none.
        if not held and not is_failed(record) and candidates[0].partition(".")[0] not in record:
            raise InputError(
                f"{record.where}: no {candidates[0]!r}.", remedy="Add the reply, or null if there was none."
            )
        if chosen:
            record.pop(chosen, None)  # so that replies in a column named `answer` do not pass for the gold
        record["prediction"] = reply
        unwrap_reply(record)
    return records


def unwrap_reply(record: dict[str, Any]) -> None:
    """Replace a `prediction` that is an API's or a pipeline's whole answer with the reply in it."""
    if isinstance(reply := record.get("prediction"), (dict, list)) and (completion := _as_completion(reply)):
        record.update(chat_fields(completion))


def _reply_columns(records: Sequence[Record], usual: str, chosen: str | None) -> list[str]:
    if chosen:
        is_found = any(chosen in record or held_at(record, [chosen]).get(chosen) is not None for record in records)
        return [chosen] if is_found else []
    present: set[str] = set().union(*records)
    for names in ((usual, *REPLY_COLUMNS), _RAW_COLUMNS):
        if found := [name for name in dict.fromkeys(names) if name in present]:
            return found
    inner = {name for record in records for name in leaves(record) if _NESTED_REPLY.fullmatch(name)}
    return sorted(inner) or [name for name in _PARSED_COLUMNS if name in present][:1]


def held_at(record: Record, paths: Sequence[str]) -> dict[str, Any]:
    """The values of those of these columns or nested fields that the record has. NaN is None."""
    held = {}
    for path in paths:
        try:
            value = at_path(record, path)
        except KeyError:
            continue
        held[path] = None if isinstance(value, float) and math.isnan(value) else value
    return held


def _as_completion(reply: Any) -> Mapping[str, Any] | None:
    """The reply in the form of a chat completion. None if it is not wrapped."""

    def saying(content: Any, reason: Any = None) -> dict[str, Any]:
        return {"choices": [{"message": {"content": content}, "finish_reason": reason}]}

    if not isinstance(reply, dict):
        if not (isinstance(reply, list) and reply and all(isinstance(item, dict) for item in reply)):
            return None
        if all("type" in item for item in reply) and any("text" in item for item in reply):
            return saying(reply)
        return _as_completion(reply[-1]) if len(reply) == 1 or reply[-1].get("role") == "assistant" else None
    choice, candidate = (_first_object(reply.get(key)) for key in ("choices", "candidates"))
    if "message" in choice or (reply.get("role") == "assistant" and "content" in reply):
        return dict(reply)
    if "text" in choice and "finish_reason" in choice:
        return saying(choice["text"], choice["finish_reason"])
    if isinstance(candidate.get("content"), dict):  # Gemini
        parts = [part for part in candidate["content"].get("parts") or () if not _first_object([part]).get("thought")]
        reason = candidate.get("finishReason") or candidate.get("finish_reason")
        return saying(parts, "length" if reason == "MAX_TOKENS" else None)
    if any("answer" in str(key).lower() or key in ("choice", "option", "label", "prediction") for key in reply):
        return None  # the model's own JSON, which the reader looks into
    text = reply.get("generated_text", reply.get("text"))
    return saying(text, reply.get("finish_reason")) if isinstance(text, str) else _as_completion(text)


def _first_object(items: Any) -> Mapping[str, Any]:
    return items[0] if isinstance(items, list) and items and isinstance(items[0], dict) else {}


def chat_fields(completion: Mapping[str, Any]) -> dict[str, Any]:
    """A record's `prediction` and `finish_reason`, from a chat completion or its message."""
    choice = (completion.get("choices") or [{"message": completion}])[0]
    message, reason = choice.get("message") or {}, choice.get("finish_reason") or choice.get("stop_reason")
    spoken = message["audio"].get("transcript") if isinstance(message.get("audio"), dict) else None
    fields = {"prediction": message_text(message.get("content")) or spoken or message.get("refusal") or ""}
    if reason == "content_filter":
        return {"prediction": None, "unread_kind": "blocked", "unread_cause": "the content filter stopped the reply"}
    return fields | (
        {"finish_reason": "length" if reason in ("max_tokens", "model_length") else reason} if reason else {}
    )


def message_text(content: Any) -> str:
    """The words of a message, or of a conversation's user turns, without audio or reasoning."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(message_text, content)))
    if not isinstance(content, Mapping):
        return content if isinstance(content, str) else ""
    if content.get("role") not in (None, "user") or content.get("type") not in _WORDS:
        return ""
    return message_text(
        next((content[key] for key in ("text", "value", "content", "contents") if content.get(key)), "")
    )


def reply_text(value: Any, place: str) -> Any:
    """A reply as text or None. A number stays a number, since official rules treat it apart."""
    if isinstance(value, str) and len(value) <= MAX_REPLY_CHARS:
        return value
    if isinstance(value, list) and len(value) == 1:  # as `batch_decode` returns it
        value = value[0]
    if isinstance(value, (Mapping, list)):
        value = json.dumps(value, ensure_ascii=False)
    if isinstance(value, float) and math.isnan(value):
        return None
    if isinstance(value, str) and len(value) > MAX_REPLY_CHARS:
        raise InputError(f"{place}: the reply has {len(value):,} characters; the limit is {MAX_REPLY_CHARS:,}.")
    return value
