"""HTTP calls to other systems, plain or as event streams, with their failures as domain errors."""

import asyncio
import functools
import json
import re
import time
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from email.utils import mktime_tz, parsedate_tz
from typing import Any, NamedTuple

import aiohttp
import msgspec
from aiohttp.http_exceptions import ContentEncodingError
from yarl import URL

from evaluation_server.domain.errors import (
    BackendError,
    InvalidInput,
    RagmeterError,
    Refused,
    Throttled,
    TimedOut,
    Unavailable,
)
from evaluation_server.support.network import proxy_for, trusted_certificates
from evaluation_server.support.secrets import Secrets, basic_credentials, public_url
from evaluation_server.support.stopwatch import TimedResponse
from evaluation_server.support.text import clip

MAX_REPLY_BYTES = 64 * 2**20
_QUOTED_CHARACTERS = 401
_ERROR_BODY_BYTES = 64 * 2**10
# Common servers close an idle connection after five seconds.
_IDLE_SECONDS = 4.0
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"[\t -~]*")
_NUMBER = re.compile(r"[0-9]{1,9}(\.[0-9]+)?")
_RETRY_DELAY = re.compile(rb'"retryDelay"\s*:\s*"(%s)s"' % _NUMBER.pattern.encode())

Form = aiohttp.FormData


class Event(NamedTuple):
    """One server-sent event."""

    name: str
    data: bytes


class HttpClient:
    """Makes one attempt per call on pooled connections, follows no redirect, and keeps no cookie.

    `name` starts its messages, as in 'Model "small"'. `timeout` bounds a whole call, reply included.
    """

    def __init__(
        self,
        name: str,
        secrets: Secrets,
        timeout: float,
        headers: Mapping[str, str] | None = None,
        max_reply_bytes: int = MAX_REPLY_BYTES,
    ) -> None:
        for header, value in (headers or {}).items():
            if not (_HEADER_NAME.fullmatch(header) and _HEADER_VALUE.fullmatch(value)):
                raise InvalidInput(f"{name}: the header {header!r} must be one line of ASCII text.")
        self.name = name
        self._secrets = secrets
        self._timeout = timeout
        self._headers = {header.lower(): value for header, value in (headers or {}).items()}
        self._max_reply_bytes = max_reply_bytes
        # Now, since at the first call it would count as the other side's latency.
        self._tls = trusted_certificates()
        self._proxy_for = functools.cache(proxy_for)
        self._session: aiohttp.ClientSession | None = None

    async def json(self, method: str, url: URL | str, body: Any = None, **options: Any) -> Any:
        """As `send`, with the reply parsed."""
        content = await self.send(method, url, body, **options)
        try:
            return json.loads(content)
        except (ValueError, RecursionError):
            raise BackendError(f"{self.name} did not reply with JSON: {self.quote(content)}") from None

    async def send(self, method: str, url: URL | str, body: Any = None, **options: Any) -> bytes:
        """As `stream`, with the reply read."""
        async with self.stream(method, url, body, **options) as response:
            return b"".join([part async for part in self._parts(response)])

    @asynccontextmanager
    async def stream(
        self,
        method: str,
        url: URL | str,
        body: Any = None,
        *,
        params: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> AsyncIterator[TimedResponse]:
        """Sends `body` as JSON unless it is a form, and gives a successful response that is still unread."""
        try:
            async with (
                asyncio.timeout(self._timeout),
                self._request(method, URL(url), body, params, headers or {}) as response,
            ):
                if not 200 <= response.status < 300:
                    raise await self._status_error(response)
                yield response
        except TimeoutError:
            raise TimedOut(f"{self.name} did not finish its reply within {self._timeout:g} s.") from None
        except aiohttp.ClientError as error:
            raise self._transport_error(error, url) from None

    async def lines(self, response: aiohttp.ClientResponse) -> AsyncGenerator[bytes, None]:
        """Each line of a reply as it arrives. Only a line feed ends one, since JSON may hold U+0085."""
        pending: list[bytes] = []
        async for part in self._parts(response):
            *ends, rest = part.split(b"\n")
            for end in ends:
                yield b"".join([*pending, end]).removesuffix(b"\r")
                pending = []
            pending.append(rest)
        if last := b"".join(pending):
            yield last

    def events(self, response: aiohttp.ClientResponse) -> AsyncGenerator[Event, None]:
        """Each server-sent event that has data, as it arrives."""
        return (event async for event in events_in(self.lines(response)) if event.data)

    def quote(self, text: str | bytes) -> str:
        """The start of what the other side said, on one line and without secrets."""
        if isinstance(text, bytes):
            text = text[:_ERROR_BODY_BYTES].decode(errors="replace")
        # JSON writers may escape the slashes of a key that they echo.
        line = " ".join(self._secrets.hide(text.replace("\\/", "/")).split())
        return "".join(filter(str.isprintable, clip(line, _QUOTED_CHARACTERS))) or "(empty)"

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    def _request(
        self, method: str, url: URL, body: Any, params: Mapping[str, Any] | None, headers: Mapping[str, str]
    ) -> Any:
        if url.scheme == "https" and self._tls.problem:
            raise BackendError(f"{self.name} cannot be verified: {self._tls.problem}")
        # A session belongs to the running loop, and a client may be made in a thread that has none.
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=self._tls.context, keepalive_timeout=_IDLE_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
            response_class=TimedResponse,
        )
        is_json = not isinstance(body, Form | None)
        sent = ({"content-type": "application/json"} if is_json else {}) | self._headers | dict(headers)
        if credentials := basic_credentials(url):
            url, sent["authorization"] = url.with_user(None), f"Basic {credentials}"
        return self._session.request(
            method,
            url.update_query({name: _in_query(value) for name, value in params.items()}) if params else url,
            data=msgspec.json.encode(body) if is_json else body,
            headers=sent,
            allow_redirects=False,
            proxy=self._proxy_for(url.scheme, url.host),
        )

    async def _parts(self, response: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
        size = 0
        async for part in response.content.iter_any():
            size += len(part)
            if size > self._max_reply_bytes:
                raise BackendError(f"{self.name} replied with more than {self._max_reply_bytes:,} bytes.")
            yield part

    async def _status_error(self, response: aiohttp.ClientResponse) -> RagmeterError:
        status = response.status
        start = f"{self.name} replied with HTTP {status}"
        if 300 <= status < 400 and "location" in response.headers:
            target = self.quote(public_url(response.headers["location"]))
            return Refused(f"{start}, a redirect to {target}. If you trust it, use that address.", status)
        try:
            content = await response.content.readexactly(_ERROR_BODY_BYTES)
        except asyncio.IncompleteReadError as short:
            content = short.partial
        return error_for(status, f"{start}: {self.quote(content)}", content, response.headers)

    def _transport_error(self, error: aiohttp.ClientError, url: URL | str) -> RagmeterError:
        start = f"{self.name} failed at {self.quote(public_url(str(url)))}"
        if isinstance(error.__cause__, ContentEncodingError):
            return BackendError(f"{start}: its reply does not decompress.")
        # The text of these two has the whole address, with its query.
        has_address = isinstance(error, aiohttp.ClientResponseError | aiohttp.InvalidURL)
        cause = getattr(error, "message", "") if has_address else str(error)
        is_final = isinstance(error, aiohttp.ClientConnectorCertificateError | aiohttp.InvalidURL)
        return (BackendError if is_final else Unavailable)(
            f"{start}: {self.quote(cause or type(error).__name__)}"
        )


async def events_in(lines: AsyncIterator[bytes]) -> AsyncGenerator[Event, None]:
    """The server-sent events in these lines. One that they break off in is not given."""
    name, data = b"", []
    async for line in lines:
        field, _, value = line.partition(b":")
        if field == b"data":
            data.append(value.removeprefix(b" "))
        elif field == b"event":
            name = value.strip()
        elif not line:
            if data or name:
                yield Event(name.decode(errors="replace"), b"\n".join(data))
            name, data = b"", []


def error_for(status: int, message: str, content: bytes, headers: Mapping[str, str]) -> RagmeterError:
    """What a failed status means: a rate limit, a timeout, another passing fault, or a refusal."""
    # OpenAI reports an account without credit as a rate limit.
    if status == 429 and b'"insufficient_quota"' in content:
        return Refused(message, 402)
    delay = retry_after(headers, content)
    if status in (429, 529) or (status == 503 and delay is not None):
        return Throttled(message, retry_after=delay)
    if status in (408, 504):
        return TimedOut(message)
    return Unavailable(message, retry_after=delay) if status >= 500 else Refused(message, status)


def retry_after(headers: Mapping[str, str], content: bytes = b"") -> float | None:
    """The seconds that a reply asks to wait: in retry-after-ms, Gemini's retryDelay, or Retry-After."""
    if _NUMBER.fullmatch(milliseconds := headers.get("retry-after-ms", "").strip()):
        return float(milliseconds) / 1000
    if delay := _RETRY_DELAY.search(content):
        return float(delay[1])
    if _NUMBER.fullmatch(value := headers.get("retry-after", "").strip()):
        return float(value)
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(value):
            return max(0.0, mktime_tz(date) - time.time())
    return None


def _in_query(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_in_query, value))
    return json.dumps(value) if isinstance(value, bool) else "" if value is None else str(value)
