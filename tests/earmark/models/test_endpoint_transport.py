"""Addresses, keys, proxies, certificates, redirects and the deadline. Every server here is on loopback."""

import base64
import gzip
import json
import select
import shutil
import socket
import ssl
import subprocess
import threading
import time

import pytest

from earmark.errors import FatalCallError, InputError, TransientCallError
from earmark.models import ModelSettings, Request, Turn, open_model
from tests.support import providers
from tests.support.servers import Endpoint, Raw, completion


def ask(url, times=1, **settings):
    model = open_model("openai:m", ModelSettings(url, **settings))
    try:
        return [model.answer([Request("1", (Turn("user", "Well?"),))])[0].text for _ in range(times)][-1]
    finally:
        model.close()


@pytest.fixture
def proxy(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    with Endpoint() as server:
        monkeypatch.setenv("http_proxy", server.address.replace("//", "//me:p%40ss@"))
        yield server


@pytest.mark.parametrize(
    ("given", "address"),
    [
        ("http://HOST.invalid:80/v1/", "http://host.invalid/v1"),
        ("https://user:secret@h.invalid:443/a b/../v 1?api-version=1", "https://h.invalid/v%201"),
        ("http://[::1]:8000", "http://[::1]:8000"),
        ("http://bücher.invalid/v1//", "http://xn--bcher-kva.invalid/v1"),
        (None, "https://api.openai.com/v1"),
    ],
)
def test_the_address_in_cache_keys(given, address):
    assert open_model("openai:m", ModelSettings(given, "key")).endpoint == address


@pytest.mark.parametrize("given", ["localhost:8000/v1", "ftp://h.invalid", "http://", "http://h.invalid:port/v1"])
def test_a_base_url_that_is_none(given):
    with pytest.raises(InputError, match="must start with http"):
        open_model("openai:m", ModelSettings(given))


def test_azures_query_survives(endpoint):
    endpoint.reply = providers.azure(lambda call: "B")
    ask(f"{endpoint.address}/openai/deployments/d/?api-version=2025-01-01", api_key="key")
    assert endpoint.targets == ["/openai/deployments/d/chat/completions?api-version=2025-01-01"]


def test_the_organisation_and_project_are_sent(endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "project")
    ask(endpoint.url)
    assert [endpoint.calls[0].headers[f"OpenAI-{name}"] for name in ("Organization", "Project")] == ["org", "project"]


def test_a_password_in_the_address_is_sent(endpoint):
    ask(endpoint.url.replace("//", "//me:p%40ss@"))
    assert endpoint.calls[0].headers["Authorization"] == f"Basic {base64.b64encode(b'me:p@ss').decode()}"


def test_one_connection_serves_many_calls(endpoint):
    ask(endpoint.url, times=5)
    assert len(endpoint.clients) == 1


def test_a_compressed_answer(endpoint):
    content = gzip.compress(json.dumps(completion("B").body).encode())
    endpoint.reply = lambda call: Raw(body=content, headers={"Content-Encoding": "gzip"})
    assert ask(endpoint.url) == "B"


def test_the_environments_proxy_is_used(endpoint, proxy):
    ask(endpoint.url)
    assert (proxy.targets, proxy.calls[0].headers["Proxy-Authorization"]) == (
        [f"{endpoint.url}/chat/completions"],
        f"Basic {base64.b64encode(b'me:p@ss').decode()}",
    )


@pytest.mark.parametrize("exempt", ["127.0.0.1", "localhost, 127.0.0.0/8", "*"])
def test_no_proxy_is_obeyed(endpoint, proxy, monkeypatch, exempt):
    monkeypatch.setenv("no_proxy", exempt)
    ask(endpoint.url)
    assert (len(proxy.calls), len(endpoint.calls)) == (0, 1)


def test_a_redirect_on_the_same_server_is_followed(endpoint):
    endpoint.reply = lambda call: "B" if call.path == "/new" and call.text else Raw(307, headers={"Location": "/new"})
    assert ask(endpoint.url) == "B"


def test_a_slow_answer_is_fetched_from_where_the_server_puts_it(endpoint):
    endpoint.reply = lambda call: Raw(303, headers={"Location": "/later"}) if call.content else "B"
    assert ask(endpoint.url) == "B"


def test_an_answer_that_is_cut_short_is_not_read(endpoint):
    endpoint.reply = lambda call: Raw(200, iter([json.dumps(completion("B").body).encode()]), {"Content-Length": 999})
    with pytest.raises(TransientCallError):
        ask(endpoint.url)


def test_a_redirect_to_another_server_is_refused(endpoint):
    with Endpoint() as other:
        endpoint.reply = lambda call: Raw(307, headers={"Location": other.url})
        with pytest.raises(FatalCallError, match=f"redirects to {other.url}"):
            ask(endpoint.url)
        assert other.calls == []


def trickle(start, piece):
    yield start
    for _ in range(1200):
        time.sleep(0.05)
        yield piece


@pytest.mark.parametrize(
    ("status", "start", "piece"),
    [
        (200, json.dumps(completion("B").body).encode(), b" "),
        (None, b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n", b"3\r\n:\n\n\r\n"),
    ],
    ids=["body", "stream"],
)
def test_the_timeout_bounds_a_call_whose_bytes_trickle(endpoint, status, start, piece):
    rest = trickle(start, piece)
    endpoint.reply = lambda call: Raw(status, rest)
    with pytest.raises(TransientCallError, match=r"timed out after 0\.3 s"):
        ask(endpoint.url, timeout=0.3)
    assert rest.gi_frame is not None  # the server had more to send


def test_a_server_that_has_gone():
    with Endpoint() as gone:
        pass
    with pytest.raises(TransientCallError, match=r"cannot reach .*refused"):
        ask(gone.url)


def test_a_servers_words_cannot_steer_the_terminal_or_show_the_key(endpoint):
    endpoint.reply = lambda call: Raw(503, b"\x1b[2J sk-secret")
    with pytest.raises(TransientCallError, match=r"503: \?\[2J \[key\]$"):
        ask(endpoint.url, api_key="sk-secret")


@pytest.fixture
def secure(tmp_path):
    """An endpoint whose certificate, in cert.pem, is signed by nobody else."""
    key, certificate = tmp_path / "key.pem", tmp_path / "cert.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    words = [*request.split(), "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([shutil.which("openssl"), *words], check=True, capture_output=True)
    context, server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), Endpoint()
    context.load_cert_chain(certificate, key)
    server.socket, server.url = context.wrap_socket(server.socket, True), server.url.replace("http", "https")
    with server:
        yield server


@pytest.mark.extras
def test_an_unknown_certificate_is_refused(secure):
    with pytest.raises(FatalCallError, match="SSL_CERT_FILE"):
        ask(secure.url)


@pytest.mark.extras
def test_a_named_certificate_is_trusted(secure, tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
    assert ask(secure.url) == "A"


@pytest.mark.extras
def test_the_timeout_holds_under_tls(secure, tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
    rest = trickle(b"{", b" ")
    secure.reply = lambda call: Raw(200, rest)
    with pytest.raises(TransientCallError, match="timed out"):
        ask(secure.url, timeout=0.5)
    assert rest.gi_frame is not None


@pytest.mark.extras
def test_tls_goes_through_the_proxys_tunnel(secure, proxy, tmp_path, monkeypatch):
    heard = []

    def tunnel(listener):
        with listener.accept()[0] as client, socket.create_connection(secure.server_address) as server:
            with client.makefile("rb", buffering=0) as lines:
                heard.extend(iter(lines.readline, b"\r\n"))
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            while piece := (source := select.select([client, server], [], [])[0][0]).recv(65536):
                (server if source is client else client).sendall(piece)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=tunnel, args=[listener], daemon=True).start()
        monkeypatch.setenv("https_proxy", f"127.0.0.1:{listener.getsockname()[1]}")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
        text = ask(secure.url)
    assert (text, heard[0].split()[0]) == ("A", b"CONNECT")
