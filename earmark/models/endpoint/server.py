"""An OpenAI-compatible server: its address and key, and one POST to it."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from typing import Any

from earmark.errors import FatalCallError, InputError, TransientCallError
from earmark.models.endpoint.faults import Complaint, fault_of
from earmark.version import __version__

_OPENAI = "https://api.openai.com/v1"
_HEADERS_FROM_ENVIRONMENT = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
_STREAM = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:data|event|id|retry)?:")
_BAD_URL = "The base URL must start with http:// or https://, like http://localhost:8000/v1."


class Server:
    def __init__(self, base_url: str | None, api_key: str | None, timeout: float) -> None:
        from urllib3.util import parse_url

        from earmark.models.endpoint.transport import Transport, basic_auth, origin

        base_url = base_url or os.environ.get("OPENAI_BASE_URL") or None
        key = (os.environ.get("OPENAI_API_KEY", "") if api_key is None else api_key).strip()
        if not base_url and not key:
            raise InputError("Set OPENAI_API_KEY, or give the address of a local server as the base URL.")
        if not (key.isascii() and key.isprintable()):
            raise InputError(
                "The key holds a character that no key has, such as a line break.", remedy="Copy it again."
            )
        try:
            url = parse_url((base_url or _OPENAI).strip())
        except ValueError:
            raise InputError(_BAD_URL) from None
        if url.scheme not in ("http", "https") or not url.host:
            raise InputError(_BAD_URL)
        self._url = url._replace(auth=None, path=(url.path or "").rstrip("/"), fragment=None)
        # Part of every cache key, so it holds no password and no query.
        self.address = f"{origin(url)}{self._url.path}"
        self._headers = {
            "Authorization": basic_auth(url) if url.auth else f"Bearer {key or 'none'}",
            "Accept": "application/json, text/event-stream",
            "Accept-Encoding": "gzip, deflate",
            "User-Agent": f"earmark/{__version__}",
            **{name: value for name, source in _HEADERS_FROM_ENVIRONMENT.items() if (value := os.environ.get(source))},
        }
        if key and "api-version=" in (url.query or ""):  # Azure's classic deployments
            self._headers["api-key"] = key
        in_query = re.findall(r"(?:key|token|secret|sig|code)=([^&]+)", url.query or "", re.I)
        self._secrets = [secret for secret in (key, *in_query) if len(secret) > 3]
        self.timeout, self._transport = timeout, Transport(timeout)

    def post(self, path: str, content: bytes, kind: str = "application/json") -> tuple[list[dict[str, Any]], bool]:
        """The answer's JSON objects, of which a stream has several, and whether it is known to be whole."""
        import ssl

        url = self._url._replace(path=f"{self._url.path}{path}")
        try:
            response = self._transport.post(url, {**self._headers, "Content-Type": kind}, content)
        except TimeoutError:
            raise TransientCallError(f"{self.address} timed out after {self.timeout:g} s") from None
        except ssl.SSLCertVerificationError as error:
            raise FatalCallError(
                f"The certificate of {self.address} is not trusted ({error.verify_message}).",
                remedy="Check the base URL, or name your own authority's certificate in SSL_CERT_FILE.",
            ) from None
        except OSError as error:
            raise TransientCallError(self.excerpt(f"cannot reach {self.address}: {error}")) from None
        status, body = response.status, response.data
        if location := response.get_redirect_location():
            raise FatalCallError(
                f"{self.address} redirects to {self.excerpt(location.partition('?')[0])}.",
                remedy="If you trust that server with your key and audio, give its base URL.",
            )
        answers, is_whole = _events(body) if _STREAM.match(body) else ([_loads(body)], True)
        if status >= 300:
            raise self.fault(answers[0] if answers and answers[0] else body, status, response.headers)
        for answer in answers:
            if _is_error(first := answer[0] if isinstance(answer, list) and answer else answer):
                raise self.fault(first, None, response.headers)
        if not answers or not all(isinstance(answer, dict) for answer in answers):
            raise TransientCallError(f"{self.address} sent no JSON object: {self.excerpt(body)}")
        return answers, is_whole

    def fault(self, body: Any, status: int | None = None, headers: Mapping[str, str] | None = None) -> Exception:
        """What to raise for an error. One that came inside a 200 has no `status`."""
        complaint = Complaint.of(body, status, headers or {})
        what = f"answered {status}" if status else f"sent error {complaint.status or ''}".rstrip() + " inside a 200"
        return fault_of(complaint, f"{self.address} {what}: {self.excerpt(complaint.words or body)}".rstrip(":. "))

    def close(self) -> None:
        self._transport.close()

    def excerpt(self, text: object) -> str:
        """A server's words, shortened and made safe to print, without the key that some servers echo."""
        said = text.decode(errors="replace") if isinstance(text, bytes) else str(text)
        for secret in self._secrets:
            said = said.replace(secret, "[key]")
        return "".join(char if char.isprintable() else "?" for char in " ".join(said[:5000].split())[:300])


def _is_error(answer: Any) -> bool:
    if not isinstance(answer, dict):
        return False
    is_bare = answer.get("code") and answer.get("message") and not answer.keys() & {"choices", "text"}
    return bool(answer.get("error") or "error" in (answer.get("object"), answer.get("type")) or is_bare)


def _loads(content: bytes) -> Any:
    try:
        return json.loads(content.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        return None


def _events(body: bytes) -> tuple[list[Any], bool]:
    """The data of server-sent events, with None for one that is damaged, and whether the closing mark came."""
    events: list[Any] = []
    data, kind, is_whole = b"", b"", False
    for line in body.removeprefix(b"\xef\xbb\xbf").splitlines():
        name, _, value = line.partition(b":")
        if name == b"event" or not line:
            kind = value.strip()
        elif name == b"error" or (name, kind) == (b"data", b"error"):  # the first is llama.cpp's own field
            said = _loads(value) or value.decode(errors="replace") or "no cause given"
            events.append(said if _is_error(said) else {"error": said})
        elif name == b"data" and value.strip() == b"[DONE]":
            is_whole = True
        elif name == b"data" and value.strip():
            data += value
            if (event := _loads(data)) is not None:  # else it may go on in the next line
                events.append(event)
                data = b""
    return events + [None] * bool(data), is_whole
