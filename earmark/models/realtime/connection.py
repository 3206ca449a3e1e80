"""A WebSocket whose every failure is sorted into fatal, transient or this row's, and told without the key."""

from __future__ import annotations

import asyncio
import base64
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import numpy as np
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, ConnectionClosedOK, InvalidStatus, WebSocketException

from earmark.errors import CallError, EarmarkError, FatalCallError, InputError, TransientCallError
from earmark.loaders.audio import Samples
from earmark.models.realtime.agent import Agent
from earmark.models.realtime.loop import within
from earmark.models.realtime.playback import Sound

SECRET_NAME = re.compile(r"key|token|secret|passw|auth|^sig|^code$", re.I)
_LARGEST_MESSAGE, _LONGEST_BURST = 64 * 2**20, 2**15  # bytes
_PERMANENT = re.compile(
    r"api[ _]?key|insufficient_quota|unauthori[sz]ed|access.?denied|model_not_found|invalid.model"
    r"|models?\b.{0,100}(?:not found|not exist|not supported)",
    re.I,
)
_FULL = re.compile(r"session.(?:limit|slots)|too many|concurren", re.I)
_PASSING = re.compile(r"rate.?limit|quota|exhausted|overload|unavailable|server.error|internal|expired|time.?out", re.I)


class Address:
    """A WebSocket URL. Only `shown`, which has no user, password or query, may be stored or printed."""

    def __init__(self, url: str, example: str, key: str = "") -> None:
        try:
            self.parts = urlsplit(re.sub(r"^http", "ws", url.strip()))
            is_valid = self.parts.scheme in ("ws", "wss") and self.parts.hostname and self.parts.port != 0
        except ValueError:
            is_valid = False
        if not is_valid:
            raise InputError(f"The server's address must start with ws:// or wss://, like {example}.")
        if not (key.isascii() and key.isprintable()):
            raise InputError("The key holds a character that cannot be sent.", remedy="Copy it again.")
        self.key = key

    def extend(self, path: str, query: str = "") -> Address:
        joined = "&".join(filter(None, (self.parts.query, query)))
        self.parts = self.parts._replace(path=self.parts.path.rstrip("/") + path, query=joined, fragment="")
        return self

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(self.parts.query))

    @property
    def shown(self) -> str:
        return f"{self.parts.scheme}://{self.parts.netloc.rpartition('@')[2]}{self.parts.path}"

    def excerpt(self, text: object) -> str:
        """A server's words, shortened, without the secrets that some servers echo."""
        pairs = (pair.partition("=") for pair in self.parts.query.split("&"))
        secrets = [
            self.key,
            self.parts.password or "",
            *(value for name, _, value in pairs if SECRET_NAME.search(name)),
        ]
        said = str(text).replace(self.parts.query, "[query]") if self.parts.query else str(text)
        for secret in [form for each in secrets if len(each) > 3 for form in (each, unquote(each))]:
            said = said.replace(secret, "[key]")
        return " ".join(said.split())[:300]


def pcm_text(samples: Samples) -> str:
    """16-bit little-endian samples in base64."""
    scaled = np.rint(samples * 32768)
    return base64.b64encode(np.minimum(np.maximum(scaled, -32768), 32767).astype("<i2").tobytes()).decode()


def merged(base: Mapping[str, Any], more: Mapping[str, Any]) -> dict[str, Any]:
    """Nested settings, with `more` laid over `base`."""
    both = dict(base)
    for key, value in more.items():
        is_nested = isinstance(value, Mapping) and isinstance(both.get(key), Mapping)
        both[key] = merged(both[key], value) if is_nested else value
    return both


def dig(event: Any, *keys: str) -> Any:
    """A nested field, or None."""
    for key in keys:
        event = event.get(key) if isinstance(event, Mapping) else None
    return event


class SocketAgent(Agent):
    def __init__(self, address: Address, timeout: float) -> None:
        super().__init__()
        self.address, self.timeout = address, timeout
        self.is_started = False  # until then, what the server refuses is in the settings, which every row shares
        self._socket: ClientConnection | None = None
        self._odd_byte, self._read_in_a_row = b"", 0

    async def connect(self, headers: Mapping[str, str]) -> None:
        is_local = self.address.parts.hostname in ("localhost", "127.0.0.1", "::1")
        with self._sorting():
            self._socket = await connect(
                self.address.parts.geturl(),
                additional_headers=headers,
                proxy=None if is_local else True,
                compression=None,  # it costs more time than all the rest
                open_timeout=None,
                ping_timeout=self.timeout,
                close_timeout=2,
                max_size=_LARGEST_MESSAGE,
                max_queue=None,
            )

    async def write(self, message: str | bytes | Mapping[str, Any]) -> None:
        assert self._socket
        with self._sorting():
            await self._socket.send(json.dumps(message) if isinstance(message, Mapping) else message)

    async def read(self) -> str | bytes:
        assert self._socket
        # A burst must not keep the other conversations waiting, but a pause per message would delay its first sound.
        if self._read_in_a_row > _LONGEST_BURST:
            self._read_in_a_row = 0
            await asyncio.sleep(0)
        with self._sorting():
            message = await self._socket.recv()
        self._read_in_a_row += len(message)
        return message

    async def event(self) -> dict[str, Any]:
        message = await self.read()
        with suppress(ValueError, RecursionError):
            if isinstance(event := json.loads(message), dict):
                return event
        error = CallError if self.is_started else FatalCallError
        raise error(
            f"{self.address.shown} sent no JSON object, so it may speak another protocol: {self._brief(message)}"
        )

    def sound(self, encoded: Any) -> Sound:
        """The samples in base64 text. A message may end in the middle of one."""
        try:
            data = self._odd_byte + base64.b64decode(encoded, altchars=b"-_")
        except (ValueError, TypeError):
            raise TransientCallError(f"{self.address.shown} sent audio that is not base64") from None
        self._odd_byte = data[len(data) // 2 * 2 :]
        return np.frombuffer(data, "<i2", len(data) // 2)

    async def confirm(self) -> None:
        assert self._socket
        with self._sorting(), suppress(ConnectionClosedOK):
            await within(self.timeout, f"{self.address.shown} to show that it is there", await self._socket.ping())

    async def close(self) -> None:
        if self._socket:
            try:
                await self._socket.close()
            finally:
                self._socket.transport.abort()

    def refusal(self, what: str, said: object, is_passing: bool = False) -> EarmarkError:
        """The error for something that the server reported."""
        message, text = f"{self.address.shown} {what}: {self._brief(said)}", str(said)
        if _FULL.search(text):
            return TransientCallError(f"{message}. The server is full; lower --concurrency")
        if _PERMANENT.search(text) and not re.search("rate.?limit", text, re.I):
            return FatalCallError(f"{message}.", remedy="Check the model's name and the key.")
        if is_passing or _PASSING.search(text):
            return TransientCallError(message)
        return (
            CallError(message)
            if self.is_started
            else FatalCallError(f"{message}.", remedy="Check the model's settings.")
        )

    def _brief(self, said: object) -> str:
        return self.address.excerpt(said.decode(errors="replace") if isinstance(said, (bytes, bytearray)) else said)

    @contextmanager
    def _sorting(self) -> Iterator[None]:
        shown = self.address.shown
        try:
            yield
        except InvalidStatus as error:
            status, body = error.response.status_code, self._brief(error.response.body or "")
            if status in (408, 409, 425, 429) or status >= 500:
                raise self.refusal(f"answered {status}", body, is_passing=True) from None
            raise FatalCallError(
                f"{shown} answered {status}: {body}.", remedy="Check the address, the model's name and the key."
            ) from None
        except ConnectionClosed as error:
            is_objection = error.rcvd is not None and error.rcvd.code in (1003, 1007, 1008, 1009)
            raise self.refusal("closed the connection", error.rcvd or "no reason given", not is_objection) from None
        except (OSError, EOFError, WebSocketException) as error:
            raise TransientCallError(f"cannot reach {shown}: {self._brief(error)}") from None
