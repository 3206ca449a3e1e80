"""The words of a stored chat message."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

_WORDS = (None, "text", "input_text", "output_text", "message", "refusal")


def message_text(content: Any) -> str:
    """The words of a message, or of a conversation's user turns, without audio or reasoning."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(message_text, content)))
    if not isinstance(content, Mapping):
        return content if isinstance(content, str) else ""
    is_others_turn = content.get("role") not in (None, "user") and content.get("type") != "message"
    if is_others_turn or content.get("type") not in _WORDS:
        return ""
    return message_text(
        next((content[key] for key in ("text", "value", "content", "contents", "refusal") if content.get(key)), "")
    )
