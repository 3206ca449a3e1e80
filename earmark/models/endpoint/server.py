"""An OpenAI-compatible server: its address and key, and one POST to it."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import Any

from earmark.errors import FatalCallError, InputError, NotTriedError, TransientCallError
from earmark.models.endpoint.faults import Complaint, RefusedError, fault_of, loads
from earmark.models.screening import is_error
from earmark.version import __version__

OPENAI = "https://api.openai.com/v1"
_HEADERS_FROM_ENVIRONMENT = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
_STREAM = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:data|event|id|retry)?:")
_MOST_REFUSALS = 20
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
            url = parse_url((base_url or OPENAI).strip())
        except ValueError:
            raise InputError(_BAD_URL) from None
        if url.scheme not in ("http", "https") or not url.host:
            raise InputError(_BAD_URL)
        self._url = url._replace(auth=None, path=(url.path or "").rstrip("/"), fragment=None)
        # Part of every cache key, so it holds no password and no query.
        self.address = f"{origin(url)}{self._url.path}"
        self.host = url.host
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
        self.timeout, self._transport = timeout, Transport(url, timeout)
        self._has_answered = False
        self._refusals: list[RefusedError] = []

    def count_refusal(self, refusal: RefusedError) -> None:
        """A server that has taken no call, and has refused many, is not sent the rest."""
        if not self._has_answered:
            self._refusals.append(refusal)

    def post(self, path: str, content: bytes, kind: str = "application/json") -> list[dict[str, Any]]:
        """The answer's JSON objects, of which a stream has several."""
        import ssl

        if len(self._refusals) >= _MOST_REFUSALS and not self._has_answered:
            raise NotTriedError(
                f"not tried, as the first {_MOST_REFUSALS} calls were refused: {self._refusals[0]}.",
                remedy="Check that the key may use this model, and that the model takes these settings and this audio.",
            )
        url = self._url._replace(path=f"{self._url.path}{path}").url
        try:
            response, body = self._transport.post(url, {**self._headers, "Content-Type": kind}, content)
        except TimeoutError:
            raise TransientCallError(f"{self.address} timed out after {self.timeout:g} s") from None
        except ssl.SSLCertVerificationError as error:
            raise FatalCallError(
                f"The certificate of {self.address} is not trusted ({error.verify_message}).",
                remedy="Check the base URL, or name your own authority's certificate in SSL_CERT_FILE.",
            ) from None
        except OSError as error:
            raise TransientCallError(self.excerpt(f"cannot reach {self.address}: {error}")) from None
        if location := response.get_redirect_location():
            raise FatalCallError(
                f"{self.address} redirects to {self.excerpt(location.partition('?')[0])}.",
                remedy="If you trust that server with your key and audio, give its base URL.",
            )
        answers = _events(body) if _STREAM.match(body) else [loads(body.decode("utf-8-sig", "replace"))]
        if response.status >= 300:
            raise self.fault(answers[0] if answers and answers[0] else body, response.status, response.headers)
        for answer in answers:
            if is_error(first := answer[0] if isinstance(answer, list) and answer else answer):
                raise self.fault(first, None, response.headers)
        if not answers or not all(isinstance(answer, dict) for answer in answers):
            raise TransientCallError(f"{self.address} sent no JSON object: {self.excerpt(body)}")
        self._has_answered = True
        return answers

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


def _events(body: bytes) -> list[Any]:
    """The data of server-sent events, with None for one that is damaged."""
    from sseclient import SSEClient

    events = []
    for event in SSEClient(iter([body])).events():
        data = loads(event.data)
        if event.event == "error" and not is_error(data):
            events.append({"error": data or event.data or "no cause given"})
        elif event.data.strip() not in ("", "[DONE]"):
            events.append(data)
    return events
