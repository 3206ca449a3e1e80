"""The reply in the whole object that an API returned."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from earmark.evaluation.messages import message_text


def unwrap_reply(record: dict[str, Any]) -> None:
    """Replace a `prediction` that is an API's or a pipeline's whole answer with the reply in it."""
    if isinstance(reply := record.get("prediction"), (dict, list)) and (completion := _as_completion(reply)):
        record.update(_chat_fields(completion))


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
    if isinstance(output := reply.get("output"), list) and "type" in _first_object(output):  # OpenAI's Responses
        is_cut = _first_object([reply.get("incomplete_details")]).get("reason") == "max_output_tokens"
        return saying(output, "length" if is_cut else None)
    if any("answer" in str(key).lower() or key in ("choice", "option", "label", "prediction") for key in reply):
        return None  # the model's own JSON, which the reader looks into
    text = reply.get("generated_text", reply.get("text"))
    return saying(text, reply.get("finish_reason")) if isinstance(text, str) else _as_completion(text)


def _first_object(items: Any) -> Mapping[str, Any]:
    return items[0] if isinstance(items, list) and items and isinstance(items[0], dict) else {}


def _chat_fields(completion: Mapping[str, Any]) -> dict[str, Any]:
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
