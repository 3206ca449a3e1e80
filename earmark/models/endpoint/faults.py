"""What a server's error means: stop the run, try again, a filter, a clip that it will not take, or a refusal."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from earmark.errors import Blocked, CallError, FatalCallError, InputRejected, TransientCallError
from earmark.models.screening import TROUBLE
from earmark.support.calls import LONGEST_NAMED_WAIT, RateLimitedError

# Patterns are matched without regard to case, and compiled only when an error comes.
_BAD_KEY = r"api[ _]?key.{0,20}(?:invalid|not valid|expired|leaked)|(?:invalid|incorrect|valid).{0,10}api[ _]?key"
_NO_MODEL = (
    r"model_not_found|(?:unknown|invalid|no such) model\b|not a valid model"
    r"|model\b.{0,100}(?:does not exist|not found|not exist)"
)
_NO_CREDIT = r"insufficient[_ ](?:quota|credit|balance)|arrearage|billing_hard_limit|credit balance|FreeTierOnly"
_DEAF = r"mmproj|audio input is not supported|not a multimodal model|at most 0 audio"
_FILTER_CODE = r"content_?filter|content_policy|ResponsibleAI|data_?inspection_?failed|PROHIBITED_CONTENT"
_FILTER_WORDS = (
    r"flagged|moderation|guardrail|inappropriate|content exists risk"
    r"|(?:content|usage)[ -](?:management )?(?:polic|filter)"
    r"|safety (?:system|filter|reason|polic|check)|(?:blocked|rejected).{0,30}safety|敏感|不安全"
)
# Errors that speak of a filter, though it has not judged this row.
_NO_VERDICT = (
    rf"{TROUBLE}|_filter_error|(?:unknown|unrecognized|unsupported) (?:param|field|name|request arg)"
    r"|(?:account|organi[sz]ation|key|access) (?:\w+ ){0,3}(?:suspended|terminated|deactivated|banned|flagged|disabled)"
)
_CLIP = r"(?:audio|clip|recording|file|duration|waveform|input feature)"
_TOO_SHORT = rf"{_CLIP}.{{0,200}}(?:too[ _]short|shorter than|at least [\d.]+ ?m?s)|minimum audio|audio is empty"
ABOUT_CONTEXT = r"context[_ ](?:length|size|window)|maximum model length|range of input length"
_TOO_MUCH = (
    rf"{_CLIP}.{{0,200}}(?:too[ _](?:long|large)|longer than|exceed)|maximum audio|payload size exceeds"
    rf"|at most \d+ audio|{ABOUT_CONTEXT}"
)
# The clip is not what is too long.
_OWN_LIMIT = r"max_(?:completion_)?tokens|in the completion|[1-9]\d* output tokens|per min"
_SAMPLES = r"\[[-+.\de\s]{20,}\]"  # vLLM prints a short clip's samples in the middle of its sentence
_WAIT = r"(?:try again|retry)(?: in| after)? ((?:[\d.]+ ?(?:ms|milli|[hms])[a-z]* ?)+)"
_SECONDS_IN = {"ms": 0.001, "milli": 0.001, "s": 1, "m": 60, "h": 3600}


def says(pattern: str, text: str) -> bool:
    return re.search(pattern, text, re.I | re.S) is not None


def loads(text: str) -> Any:
    """None if it is not JSON."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


@dataclass(frozen=True)
class Complaint:
    """An error in any provider's shape. `words` leave out the request, which some servers echo beside them."""

    status: int | None
    words: str
    param: str
    details: str  # the whole error
    wait: float | None
    is_json: bool

    @classmethod
    def of(cls, body: Any, status: int | None, headers: Mapping[str, str]) -> Complaint:
        outer = body[0] if isinstance(body, list) and body else body
        inner = outer.get("error") if isinstance(outer, dict) else None
        error = inner if isinstance(inner, dict) else outer if isinstance(outer, dict) else {}
        plain = body.decode(errors="replace") if isinstance(body, bytes) else None
        words = "; ".join(dict.fromkeys(filter(None, _words(error or plain or outer))))
        words = re.sub(_SAMPLES, "[...]", words)[:5000]
        details = json.dumps(outer) if plain is None else plain
        codes = (str(error.get(key)) for key in ("code", "status", "status_code"))
        status = status or next((int(code) for code in codes if re.fullmatch(r"[45]\d\d", code)), None)
        wait = max((w for w in (_wait_in_headers(headers), _wait_in(words, details)) if w is not None), default=None)
        return cls(status, words, str(error.get("param") or ""), details, wait, plain is None)


def _words(value: Any, depth: int = 0) -> Iterator[str]:
    if isinstance(value, str):
        yield value.strip()
    elif isinstance(value, list) and depth < 4:
        yield from (word for each in value[:20] for word in _words(each, depth + 1))
    elif isinstance(value, dict) and depth < 4:
        # OpenRouter passes on its provider's error in `metadata.raw`, and FastAPI lists each field's in `detail`.
        for key in ("message", "msg", "error", "detail", "loc", "metadata", "raw", "innererror", "code", "type"):
            yield from _words(value.get(key), depth + 1)


class RefusedError(CallError):
    """The server will not take this request as it is. The cause may lie in this row, or in what all rows share."""

    def __init__(self, message: str, complaint: Complaint) -> None:
        super().__init__(message)
        self.complaint = complaint


class TooShort(InputRejected):
    """The clip is shorter than the model's shortest input."""


def fault_of(complaint: Complaint, message: str) -> Exception:
    status, words = complaint.status, complaint.words
    if _is_filter(complaint):
        return Blocked(message)
    if remedy := _remedy(complaint):
        return FatalCallError(f"{message}. {remedy}")
    if status == 429 or (status is None and says(r"rate[ _]?limit|too many requests|throttl", words)):
        return RateLimitedError(message, complaint.wait)
    if status in (None, 400, 413, 422, 500):
        # A 413 that is not JSON comes from a gateway in front of the model, and can be put right.
        is_too_long = (status == 413 and complaint.is_json) or (status != 500 and says(_TOO_MUCH, words))
        if says(_TOO_SHORT, words):
            return TooShort(message)
        if is_too_long and not says(f"{_OWN_LIMIT}|{TROUBLE}", words):
            return InputRejected(message)
    # llama.cpp answers 500 to a request that it cannot parse, and a stream has no status left to give.
    is_lasting = status in (None, 500) and says(
        r"response_format|json_schema|unsupported|not supported|invalid_?(?:request|parameter)", words
    )
    if status != 501 and not is_lasting and (status in (None, 408, 409, 425) or (status or 0) >= 500):
        return TransientCallError(message, complaint.wait)
    return RefusedError(message, complaint)


def _is_filter(complaint: Complaint) -> bool:
    # A web page comes from a gateway or a proxy, whose "content policy" is about the address and not the row.
    is_page = not complaint.is_json and complaint.words.startswith("<")
    if is_page or complaint.status not in (None, 400, 403, 422, 451) or says(_NO_VERDICT, complaint.words):
        return False
    is_flagged = complaint.status == 403 and says(r'"(?:flagged_input|reasons)":', complaint.details)
    return is_flagged or says(f"{_FILTER_CODE}|{_FILTER_WORDS}", complaint.words)


def _remedy(complaint: Complaint) -> str | None:
    """For an error that every row will meet."""
    status, words, wait = complaint.status or 400, complaint.words, complaint.wait
    later = "Finished work is kept, so repeat the command then."
    if status == 402 or (status < 500 and says(_NO_CREDIT, words)):
        return "The account has no credit left. Add some, and repeat the command to go on."
    if status == 401 or (status < 500 and says(_BAD_KEY, words)):
        return "The key was rejected: check OPENAI_API_KEY, or for a judge EARMARK_JUDGE_API_KEY."
    if status == 407:
        return "The proxy wants a user and password. Put them in its address in HTTP_PROXY."
    if status in (404, 405) or (status < 500 and says(_NO_MODEL, words)):
        return "Check the model's name, the key, and the base URL (often ending in /v1)."
    if says(_DEAF, words):
        return "This model takes no audio. Serve one that does; llama.cpp needs its audio projector (--mmproj)."
    # Gemini names a short wait even when the day's quota is spent.
    is_daily = says(r'"quotaId": "[^"]*PerDay', complaint.details) or (
        wait is None and says(r"per[ -]day|daily", words)
    )
    if status == 429 and is_daily:
        return f"The daily quota is spent. Raise it, or wait until it is renewed. {later}"
    if wait is not None and wait > LONGEST_NAMED_WAIT:
        return f"The server asks for a wait of {wait / 60:,.0f} minutes. {later}"
    return None


def _wait_in_headers(headers: Mapping[str, str]) -> float | None:
    from urllib3.exceptions import InvalidHeader
    from urllib3.util import Retry

    value = headers.get("retry-after", "")
    with suppress(InvalidHeader):
        return float(value) if re.fullmatch(r"\d+\.\d+", value) else Retry().parse_retry_after(value)
    return None


def _wait_in(words: str, details: str) -> float | None:
    if field := re.search(r'"(?:retryDelay|retry_after(?:_seconds)?)\\?": ?\\?"?(\d+(?:\.\d+)?)', details):
        return float(field[1])
    if sentence := re.search(_WAIT, words.lower()):
        amounts = re.findall(r"(\d+(?:\.\d+)?) ?(ms|milli|[hms])", sentence[1])
        return math.fsum(float(amount) * _SECONDS_IN[unit] for amount, unit in amounts)
    return None
