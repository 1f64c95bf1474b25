import gzip
import os
import socket
import ssl
import time
from contextlib import asynccontextmanager
from email.utils import formatdate

import certifi
import pytest
from pydantic import SecretStr

from evaluation_server.domain.errors import (
    BackendError,
    InvalidInput,
    Refused,
    Throttled,
    TimedOut,
    Unavailable,
)
from evaluation_server.support.http import HttpClient, retry_after
from evaluation_server.support.network import proxy_for, trusted_certificates
from evaluation_server.support.secrets import Secrets
from tests.support.model_server import ModelServer, Reply

PATH = "/v1/anything"


@asynccontextmanager
async def client(secrets=None, timeout=10, **options):
    http = HttpClient("The system", secrets or Secrets(), timeout, **options)
    try:
        yield http
    finally:
        await http.close()


async def receive(server, reply, **options):
    server.script(PATH, reply)
    async with client(**options) as http:
        return await http.json("POST", f"{server.url}/anything", {})


@pytest.mark.parametrize(
    ("reply", "kind", "message"),
    [
        (Reply("busy", 503), Unavailable, 'HTTP 503: "busy"'),
        (Reply(b"", 408), Unavailable, r"HTTP 408: \(empty\)"),
        (Reply(hang_up=True), Unavailable, "disconnected"),
        (Reply("no", 404), Refused, "HTTP 404"),
        (Reply(b"<html>\n\x1b[2J\xff"), BackendError, r"did not reply with JSON: <html> \[2J"),
        (Reply(b"[" * 100_000), BackendError, r"did not reply with JSON: \[{400}…$"),
        (Reply(b"plain", headers={"Content-Encoding": "gzip"}), BackendError, "decompress"),
    ],
)
async def test_failures_become_domain_errors_after_one_attempt(model_server, reply, kind, message):
    with pytest.raises(kind, match=message):
        await receive(model_server, reply)
    assert len(model_server.requests) == 1


async def test_a_late_reply_may_pass(model_server):
    with pytest.raises(Unavailable, match=r"within 0\.1 s"):
        await receive(model_server, Reply({}, delay=5), timeout=0.1)


async def test_a_refused_connection_may_pass_and_its_address_shows_no_credentials():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unheard.getsockname()[1]}/ask"
        async with client() as http:
            with pytest.raises(Unavailable, match=f"failed at http://{address}: "):
                await http.json("POST", f"http://me:password@{address}?key=secret")


async def test_the_size_cap_counts_what_a_reply_expands_to(model_server):
    assert await receive(model_server, Reply("x" * 998), max_reply_bytes=1000) == "x" * 998
    packed = Reply(gzip.compress(b" " * 100_000), headers={"Content-Encoding": "gzip"})
    with pytest.raises(BackendError, match="more than 1,000 bytes"):
        await receive(model_server, packed, max_reply_bytes=1000)


def test_retry_after_is_seconds_or_a_date():
    def delay(value):
        return retry_after({"retry-after": value})

    assert [delay(value) for value in ("3", "0.5", formatdate(0, usegmt=True))] == [3, 0.5, 0]
    assert delay(formatdate(time.time() + 600, usegmt=True)) == pytest.approx(600, abs=5)
    assert {delay(value) for value in ("", "soon", "-1", "nan", "inf")} == {None}


async def test_a_redirect_is_not_followed(model_server):
    with ModelServer() as elsewhere, pytest.raises(Refused, match=f"a redirect to {elsewhere.url}"):
        await receive(model_server, Reply(b"", 307, {"Location": elsewhere.url}))
    assert elsewhere.requests == []


async def test_an_echoed_secret_is_hidden_even_where_the_quote_ends(model_server):
    secrets = Secrets()
    secrets.reveal(SecretStr("sk-top/secret"))
    with pytest.raises(Refused) as caught:
        await receive(
            model_server, Reply(b"sk-top\\/secret " + b"x" * 378 + b"sk-top/secret", 401), secrets=secrets
        )
    assert "sk-" not in str(caught.value)
    with pytest.raises(InvalidInput, match="one line of ASCII") as caught:
        HttpClient("The system", secrets, 1, {"authorization": "sk-top\nsecret"})
    assert "sk-" not in str(caught.value)


async def test_loopback_ignores_a_proxy_and_no_cookie_links_two_calls(model_server, monkeypatch):
    model_server.script(PATH, Reply(1, headers={"Set-Cookie": "session=1"}), Reply(2))
    with ModelServer() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        async with client() as http:
            assert [await http.json("POST", f"{model_server.url}/anything") for _ in range(2)] == [1, 2]
    assert "cookie" not in model_server.requests[1].headers


@pytest.mark.parametrize(
    ("reply", "kind", "delay"),
    [
        (Reply({}, 429, {"retry-after-ms": "250", "Retry-After": "1"}), Throttled, 0.25),
        (Reply([{"error": {"details": [{"retryDelay": "41s"}]}}], 429), Throttled, 41),
        (Reply({}, 529), Throttled, None),
        (Reply({}, 503, {"Retry-After": "2"}), Throttled, 2),
        (Reply({}, 504), TimedOut, None),
        (Reply({"error": {"code": "insufficient_quota"}}, 429), Refused, None),
    ],
)
async def test_overload_is_told_from_other_failures(model_server, reply, kind, delay):
    with pytest.raises(kind) as caught:
        await receive(model_server, reply)
    assert getattr(caught.value, "retry_after", None) == delay


@pytest.fixture
def environment(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith("SSL_CERT"):
            monkeypatch.delenv(name)
    return monkeypatch


async def test_settings_for_other_hosts_do_not_break_loopback(model_server, environment):
    environment.setenv("all_proxy", "socks5://127.0.0.1:1")
    environment.setenv("no_proxy", "::1/128, 10.0.0.0/8,.corp.test")
    environment.setenv("SSL_CERT_FILE", "/no/such/file")
    assert await receive(model_server, Reply(1)) == 1
    assert [proxy_for("https", host) for host in ("10.1.2.3", "llm.corp.test", "127.0.0.2")] == [None] * 3
    with pytest.raises(BackendError, match=r"all_proxy .* SOCKS .* Set https_proxy"):
        proxy_for("https", "elsewhere.test")
    async with client() as http:
        with pytest.raises(BackendError, match="SSL_CERT_FILE names /no/such/file"):
            await http.json("POST", model_server.url.replace("http", "https"))


def test_the_systems_certificates_are_trusted(environment):
    system = ssl.create_default_context().get_ca_certs(binary_form=True)
    mozilla = ssl.create_default_context(cafile=certifi.where()).get_ca_certs(binary_form=True)
    assert {*trusted_certificates().context.get_ca_certs(binary_form=True)} == {*system, *mozilla}
