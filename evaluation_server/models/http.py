"""HTTP calls to other systems, with their failures as domain errors."""

import asyncio
import functools
import json
import re
import ssl
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import httpx

from evaluation_server.config.base import Secrets
from evaluation_server.domain.errors import BackendError, InvalidInput, RagmeterError, Unavailable

MAX_REPLY_BYTES = 64 * 2**20
_QUOTED_CHARACTERS = 400
_ERROR_BODY_BYTES = 64 * 2**10
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"[\t -~]*")
# A proxy from the environment is for other machines.
_WITHOUT_PROXY = dict.fromkeys(["all://localhost", "all://127.0.0.1", "all://[::1]"])


class Refused(BackendError):
    """An HTTP status that trying again will not change."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class HttpClient:
    """Makes one attempt per call, follows no redirect, and keeps no cookie between calls.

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
        self._max_reply_bytes = max_reply_bytes
        self._new_client = functools.partial(
            httpx.AsyncClient,
            headers=headers,
            timeout=None,
            mounts=_WITHOUT_PROXY,
            verify=httpx.create_ssl_context(),
        )
        # A client for each call in flight: one shared pool takes time quadratic in their number, and
        # that would count as the other side's latency.
        self._idle = [self._new_client()]
        self._clients = list(self._idle)

    async def json(self, method: str, url: str, body: Any = None, **options: Any) -> Any:
        """Sends `body` as JSON, and parses the reply. `options` are httpx's, such as `params`."""
        content = await self.send(method, url, body, **options)
        try:
            return json.loads(content)
        except (ValueError, RecursionError):
            raise BackendError(f"{self.name} did not reply with JSON: {self.quote(content)}") from None

    async def send(self, method: str, url: str, body: Any = None, **options: Any) -> bytes:
        async with self.stream(method, url, body, **options) as response:
            content = await _read_past(response, self._max_reply_bytes)
        if len(content) > self._max_reply_bytes:
            raise BackendError(f"{self.name} replied with more than {self._max_reply_bytes:,} bytes.")
        return content

    @asynccontextmanager
    async def stream(
        self, method: str, url: str, body: Any = None, **options: Any
    ) -> AsyncIterator[httpx.Response]:
        """A successful response whose body is still unread. The caller bounds its size."""
        if not self._idle:
            self._clients.append(self._new_client())
        client = self._idle.pop() if self._idle else self._clients[-1]
        try:
            async with (
                asyncio.timeout(self._timeout),
                client.stream(method, url, json=body, **options) as response,
            ):
                if not response.is_success:
                    raise self._status_error(response, await _read_past(response, _ERROR_BODY_BYTES))
                yield response
        except TimeoutError:
            raise Unavailable(f"{self.name} did not finish its reply within {self._timeout:g} s.") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise self._transport_error(error, url) from None
        finally:
            client.cookies.clear()
            self._idle.append(client)

    def quote(self, text: str | bytes) -> str:
        """The start of what the other side said, on one line and without secrets."""
        if isinstance(text, bytes):
            text = text[:_ERROR_BODY_BYTES].decode(errors="replace")
        # JSON writers may escape the slashes of a key that they echo.
        line = " ".join(self._secrets.hide(text.replace("\\/", "/")).split())
        shown = "".join(filter(str.isprintable, line[:_QUOTED_CHARACTERS]))
        return shown + "…" if len(line) > _QUOTED_CHARACTERS else shown or "(empty)"

    async def close(self) -> None:
        for client in self._clients:
            await client.aclose()

    def _status_error(self, response: httpx.Response, content: bytes) -> RagmeterError:
        status = response.status_code
        start = f"{self.name} replied with HTTP {status}"
        if response.has_redirect_location:
            target = self.quote(public_url(response.headers["location"]))
            return Refused(f"{start}, a redirect to {target}. If you trust it, use that address.", status)
        message = f"{start}: {self.quote(content)}"
        if status in (408, 429) or status >= 500:
            return Unavailable(message, retry_after=retry_after(response.headers))
        return Refused(message, status)

    def _transport_error(self, error: Exception, url: str) -> RagmeterError:
        cause = self.quote(str(error) or type(error).__name__)
        message = f"{self.name} failed at {self.quote(public_url(url))}: {cause}"
        may_pass = (httpx.NetworkError, httpx.TimeoutException, httpx.RemoteProtocolError, httpx.ProxyError)
        if isinstance(error, may_pass) and not _is_bad_certificate(error):
            return Unavailable(message)
        return BackendError(message)


def public_url(url: str) -> str:
    """The address without the parts that may hold credentials."""
    return re.sub(r"(?<=//)[^/]*@|[?#].*", "", url)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that Retry-After asks for, whether it gives a number or a date."""
    value = headers.get("retry-after", "").strip()
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", value):
        return float(value)
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(value):
            return max(0.0, mktime_tz(date) - time.time())
    return None


async def _read_past(response: httpx.Response, limit: int) -> bytes:
    """The whole body, or enough of it to show that it is longer than `limit`."""
    content = bytearray()
    async for part in response.aiter_bytes():
        content += part
        if len(content) > limit:
            break
    return bytes(content)


def _is_bad_certificate(error: BaseException | None) -> bool:
    while error is not None and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None
