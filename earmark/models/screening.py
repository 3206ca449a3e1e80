"""What is no part of a model's answer, whichever the back end: an error's text, and an echo of the prompt."""

from __future__ import annotations

import json
import re

# Trouble at a server or on a device. DashScope calls any error InternalError, so that word says nothing.
TROUBLE = (
    r"unavailable|timed out|timeout|deadline|overloaded|is down|internal (?:server )?error"
    r"|service (?:error|fail)|try again later|quota|rate[ _]?limit|out of memory"
)
_CAUSE = rf"{TROUBLE}|upstream|connection|cuda|api[ _]?key|\b(?:40[0-4]|429|5\d\d)\b"
_ERROR_TEXT = re.compile(
    # A reply may begin with "Error:" too, so it must also name a cause.
    rf"\W*(?:\w+ ){{0,2}}\w*(?:error|exception|failed)(?: code| \d+| occurred)? ?[:\]](?=.*(?:{_CAUSE}))"
    r"|(?:5\d\d\W+)?internal server error\W*$|(?:429|5\d\d)\W+(?:too many|bad gateway|service unav|gateway time)"
    r"|(?:rate limit (?:exceeded|reached)|request timed out|service unavailable|connection error)\W*$"
    r"|cuda (?:error|out of memory)|<(?:!doctype )?html|traceback \(most recent call last\)"
    r"|(?-i:[\w.]*[a-z](?:Error|Exception)[:(]|\W*ERROR\W*$)",
    re.I | re.S,
)
_ERROR_KEYS = {"error", "object", "type", "code", "status", "message", "detail", "param", "request_id"}
# What a chat template puts before the user's words, and between them and the model's.
_OPENING = re.compile(r"\s*$|(?:\W|<[^<>\s]+>)*(?:system|user|human|inst|audio)\b", re.I)
_HANDOVER = re.compile(r"(?:\s|<[^<>\s]+>)*(?:\[/INST\]|(?:assistant|model)[:\n]|<\|assistant\|>)", re.I)


def is_error(answer: object) -> bool:
    if not isinstance(answer, dict):
        return False
    is_bare = answer.get("code") and answer.get("message") and not answer.keys() & {"choices", "text"}
    return bool(answer.get("error") or "error" in (answer.get("object"), answer.get("type")) or is_bare)


def is_error_text(reply: str, prompt: str = "") -> bool:
    """Whether what came as the model's words is an error's text or object. An option in the prompt is neither."""
    if (text := reply.strip()) in prompt:
        return False
    if not text.startswith("{"):
        return _ERROR_TEXT.match(text[:1000]) is not None
    try:
        found = json.loads(text)
    except (ValueError, RecursionError):
        return False
    return is_error(found) and found.keys() <= _ERROR_KEYS


def without_echo(reply: str, prompt: str) -> str:
    """What follows the prompt, if the reply begins with it as `batch_decode` does. Its spacing may differ."""
    words = prompt.split()
    if not words or len(reply) < len(prompt) / 2 or "".join(words) not in "".join(reply.split()):
        return reply
    echo = re.search(r"\s*".join(map(re.escape, "".join(words))), reply)
    if not (echo and _OPENING.match(reply[: echo.start()])):
        return reply
    handover = _HANDOVER.match(reply, echo.end())
    return reply[(handover or echo).end() :].strip()
