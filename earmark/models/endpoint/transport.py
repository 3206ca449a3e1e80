"""HTTP on connections that are kept alive, with the environment's proxies and certificates, under one deadline."""

from __future__ import annotations

import os
import socket
import ssl
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urljoin
from urllib.request import getproxies

import urllib3
from urllib3.exceptions import HTTPError, NewConnectionError
from urllib3.util import Url, make_headers, parse_url

from earmark.errors import InputError
from earmark.support.budget import count_request

_USUAL_PORTS = {"http": 80, "https": 443}
_MOST_IDLE_CONNECTIONS = 1024
_MOST_REDIRECTS = 10
_this_thread = threading.local()


def origin(url: Url) -> str:
    port = "" if url.port in (None, _USUAL_PORTS.get(url.scheme or "")) else f":{url.port}"
    return f"{url.scheme}://{url.host}{port}"


def basic_auth(url: Url) -> str:
    user, _, password = unquote(url.auth or "").partition(":")
    return make_headers(basic_auth=f"{user}:{password}")["authorization"]


@dataclass(eq=False)
class _Call:
    deadline: float
    connection: Any = None
    socket: Any = None  # a connection forgets its socket when the server says that it will close it

    def cut(self) -> None:
        held: Any = self.socket or getattr(self.connection, "sock", None)
        with suppress(OSError, TypeError):
            socket.socket.shutdown(getattr(held, "socket", held), socket.SHUT_RDWR)  # beneath any TLS


class _Deadlines:
    """Cuts off calls that run late. A socket's own timeout starts afresh with every byte that arrives."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._calls: dict[_Call, None] = {}  # the oldest comes first
        self._lock, self._is_watching = threading.Lock(), False

    @contextmanager
    def call(self) -> Iterator[None]:
        with self._lock:
            call = _this_thread.call = _Call(time.monotonic() + self.seconds)
            self._calls[call] = None
            needs_watcher, self._is_watching = not self._is_watching, True
        if needs_watcher:
            threading.Thread(target=self._watch, daemon=True).start()
        try:
            yield
        finally:
            with self._lock:
                was_cut = self._calls.pop(call, True)
            if was_cut:  # a body that ends with its connection would otherwise look whole
                raise TimeoutError

    def _watch(self) -> None:
        while True:
            with self._lock:
                if (oldest := next(iter(self._calls), None)) is None:
                    self._is_watching = False
                    return
                if (left := oldest.deadline - time.monotonic()) <= 0:
                    del self._calls[oldest]
                    oldest.cut()
            time.sleep(min(max(left, 0), 1))


def _watched(kind: Any) -> Any:
    class Watched(kind):  # type: ignore[misc]
        def request(self, *arguments: Any, **keywords: Any) -> None:
            call = _this_thread.call
            if time.monotonic() >= call.deadline:
                raise TimeoutError
            call.connection, call.socket = self, None
            super().request(*arguments, **keywords)
            call.socket = self.sock

    Watched.__name__ = kind.__name__
    return Watched


def _certificates() -> ssl.SSLContext:
    file, folder = os.environ.get("SSL_CERT_FILE") or None, os.environ.get("SSL_CERT_DIR") or None
    if file or folder:
        try:
            return ssl.create_default_context(cafile=file, capath=folder)
        except OSError as error:
            raise InputError(f"SSL_CERT_FILE names {file}, which holds no usable certificates: {error}") from None
    if sys.platform in ("darwin", "win32"):
        import truststore

        native: ssl.SSLContext = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        return native
    paths = ssl.get_default_verify_paths()
    if paths.cafile or paths.capath:
        return ssl.create_default_context()
    from requests.utils import DEFAULT_CA_BUNDLE_PATH

    return ssl.create_default_context(cafile=DEFAULT_CA_BUNDLE_PATH)


def _proxy_for(address: str) -> Url | None:
    if not getproxies().keys() & {"http", "https", "all"}:
        return None
    from requests.utils import get_environ_proxies, select_proxy  # they know the many forms of NO_PROXY

    proxy = select_proxy(address, get_environ_proxies(address))
    return parse_url(proxy if "://" in proxy else f"http://{proxy}") if proxy else None


def _manager(address: str) -> urllib3.PoolManager:
    proxy = _proxy_for(address)
    options: dict[str, Any] = {"maxsize": _MOST_IDLE_CONNECTIONS}
    if address.startswith("https:"):
        options["ssl_context"] = _certificates()
    if proxy is None:
        return urllib3.PoolManager(**options)
    if proxy.scheme in _USUAL_PORTS:
        headers = {"Proxy-Authorization": basic_auth(proxy)} if proxy.auth else None
        context = _certificates() if proxy.scheme == "https" else None
        return urllib3.ProxyManager(origin(proxy), proxy_headers=headers, proxy_ssl_context=context, **options)
    try:
        from urllib3.contrib.socks import SOCKSProxyManager

        return SOCKSProxyManager(proxy.url, **options)
    except (ImportError, ValueError):
        raise InputError(
            f"The environment names the proxy {origin(proxy)}.",
            remedy="Give an HTTP proxy, or for SOCKS: pip install pysocks",
        ) from None


class Transport:
    """Raises `TimeoutError`, `ssl.SSLCertVerificationError` or `ConnectionError`."""

    def __init__(self, timeout: float) -> None:
        self._deadlines, self._timeout = _Deadlines(timeout), urllib3.Timeout(timeout, timeout, timeout)
        self._pools: dict[str, urllib3.HTTPConnectionPool] = {}
        self._lock = threading.Lock()

    def post(self, url: Url, headers: Mapping[str, str], content: bytes) -> urllib3.BaseHTTPResponse:
        """A redirect is followed only on the same server, since the request holds the key and the user's audio."""
        method, body = "POST", content or None
        with self._deadlines.call():
            for _ in range(_MOST_REDIRECTS):
                if method == "POST":  # a GET only fetches an answer that is paid for
                    count_request()
                response = self._send(method, url, headers, body)
                if not (location := response.get_redirect_location()):
                    break
                try:
                    moved = parse_url(urljoin(url.url, location))
                except ValueError:
                    break
                if origin(moved) not in (origin(url), origin(url).replace("http:", "https:", 1)):
                    break
                url = moved
                if response.status == 303:
                    method, body = "GET", None
        return response

    def _send(self, method: str, url: Url, headers: Mapping[str, str], body: bytes | None) -> urllib3.BaseHTTPResponse:
        address = origin(url)
        pool = self._pools.get(address) or self._open(address)
        # A proxy that forwards, unlike one that tunnels, must be told the whole address.
        target = (address if pool.proxy and url.scheme == "http" else "") + url.request_uri
        try:
            return pool.urlopen(
                method, target, body, headers, False, redirect=False, assert_same_host=False, timeout=self._timeout
            )
        except HTTPError as error:
            cause = next((inner for inner in error.args if isinstance(inner, Exception)), error.__cause__ or error)
            if isinstance(cause, ssl.SSLCertVerificationError):
                raise cause from None
            if isinstance(error, urllib3.exceptions.TimeoutError) and not isinstance(error, NewConnectionError):
                raise TimeoutError from None
            raise ConnectionError(str(cause)) from None

    def _open(self, address: str) -> urllib3.HTTPConnectionPool:
        with self._lock:
            if address not in self._pools:
                pool = _manager(address).connection_from_url(address)
                pool.ConnectionCls = _watched(pool.ConnectionCls)
                self._pools[address] = pool
            return self._pools[address]

    def close(self) -> None:
        with self._lock:
            while self._pools:
                self._pools.popitem()[1].close()
