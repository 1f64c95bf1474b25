"""Receives a reply, whether it is one JSON document, server-sent events or JSON Lines."""

import asyncio
import json
import math
import re
import time
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import aiohttp

from evaluation_server.domain.errors import BackendError, Unavailable
from evaluation_server.support.http import HttpClient, events_in
from evaluation_server.support.stopwatch import TimedResponse
from evaluation_server.support.wording import counted

_EVENT_FIELD = re.compile(rb"(data|event|id|retry)?:")
_JSON_LINES = re.compile("ndjson|jsonl|json-?lines|stream")
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_NOT_JSON = object()
_MOST_EVENTS = 200_000
# How long a connection may stay open after the last event, for sources or usage that follow it.
_LINGER_SECONDS = 1.0


class Event(NamedTuple):
    """One step of a stream. Expressions see `fields`: the keys of its data, and that data under its name."""

    name: str
    fields: dict[str, Any]
    milliseconds: float


@dataclass
class Received:
    """A reply so far: its `events` if it is a stream, and otherwise its `document`."""

    # Makes any of it fit to show: short, and without the secrets that it may echo.
    quote: Callable[[str], str]
    document: Any = None
    events: list[Event] = field(default_factory=list)
    is_stream: bool = False
    # HTTP itself shows that nothing is missing, which a closed connection does not.
    is_framed: bool = False
    milliseconds: float = 0.0


class Receiver:
    """Fills one `Received`, which keeps what came before a failure. Its clock starts when it is made."""

    def __init__(self, client: HttpClient, received: Received, is_last: Callable[[Event], bool]) -> None:
        self._client = client
        self._received = received
        self._is_last = is_last
        self._started = time.perf_counter()
        self._longest_ms: Callable[[], float] = lambda: math.inf
        self._latest_ms = 0.0
        self._has_ended = False
        # The events whose data is no JSON object or list, by position.
        self._texts: dict[int, str] = {}
        self._linger = asyncio.timeout(None)

    async def receive(self, response: TimedResponse) -> None:
        self._longest_ms = response.longest_ms
        received, headers = self._received, response.headers
        received.is_framed = "content-length" in headers or "chunked" in headers.get("transfer-encoding", "")
        try:
            async with self._linger, aclosing(self._client.lines(response)) as lines:
                first = await _first_line(lines)
                if _EVENT_FIELD.match(first):
                    await self._server_sent_events(first, lines)
                else:
                    await self._json(first, lines, bool(_JSON_LINES.search(response.content_type)))
        except (aiohttp.ClientError, TimeoutError) as error:
            if not received.is_stream:
                raise
            if not self._has_ended:
                raise cut_off(self._client, received) from error
        self._decode_texts()

    async def _server_sent_events(self, first: bytes, lines: AsyncIterator[bytes]) -> None:
        self._received.is_stream = True
        # The last event may lack its empty line.
        async for name, data in events_in(_between(first, lines, b"")):
            self._add_data(name, data, self._now())
        self._stop_clock()

    def _add_data(self, name: str, data: bytes, at: float) -> None:
        value = _parsed(data) if data.lstrip().startswith((b"{", b"[")) else _NOT_JSON
        # Without a name, `[1]` is more likely a citation mark than a list.
        is_list = isinstance(value, list) and (name or (value and isinstance(value[0], dict)))
        if isinstance(value, dict) or is_list:
            self._add(name, value, at)
        elif data.strip() == b"[DONE]":
            self._add("[DONE]", True, at)
        elif data.lstrip().startswith(b'{"') and len(data) > 4:
            raise Unavailable(
                f"{self._client.name} sent an event that is not JSON: {self._client.quote(data)}"
            )
        else:
            text = self._texts[len(self._received.events)] = data.decode(errors="replace")
            self._add("error" if text.lstrip().startswith("[ERROR]") else name, text, at)

    async def _json(self, first: bytes, lines: AsyncIterator[bytes], is_declared_stream: bool) -> None:
        """A first line that is a whole object, and is followed by another, starts JSON Lines."""
        received, at = self._received, self._now()
        received.document = _parsed(first)
        if not isinstance(received.document, dict):
            content = b"\n".join([first, *[line async for line in lines]])
            self._stop_clock()
            received.document = _parsed(content)
            if received.document is _NOT_JSON:
                received.document = None
                raise BackendError(
                    f"{self._client.name} did not reply with JSON: {self._client.quote(content)}"
                )
            return
        received.milliseconds = at
        if is_declared_stream or received.document.get("done") is False:
            self._start_lines(at)
        async for line in lines:
            if line.strip():
                self._start_lines(at)
                now, value = self._now(), _parsed(line)
                if value is _NOT_JSON:
                    raise Unavailable(
                        f"{self._client.name} sent a line that is not JSON: {self._client.quote(line)}"
                    )
                self._add("", value, now)
        if received.is_stream:
            self._stop_clock()

    def _start_lines(self, at: float) -> None:
        if not self._received.is_stream:
            self._received.is_stream = True
            self._add("", self._received.document, at)

    def _add(self, name: str, data: Any, at: float) -> None:
        if len(self._received.events) == _MOST_EVENTS:
            raise BackendError(
                f"{self._client.name} sent more than {_MOST_EVENTS:,} events for one question."
            )
        event = _event(name, data, at)
        self._received.events.append(event)
        if not self._has_ended and self._is_last(event):
            self._has_ended, self._received.milliseconds = True, at
        if self._has_ended and event.name != "ping":
            self._linger.reschedule(asyncio.get_running_loop().time() + _LINGER_SECONDS)

    def _decode_texts(self) -> None:
        """Texts are JSON strings only if all of one name are: a raw piece may be a quotation too."""
        events = self._received.events
        decoded = {at: _parsed(text) for at, text in self._texts.items() if text}
        raw = {events[at].name for at, value in decoded.items() if not isinstance(value, str)}
        for at, value in decoded.items():
            if events[at].name not in raw:
                events[at] = _event(events[at].name, value, events[at].milliseconds)

    def _stop_clock(self) -> None:
        if not self._has_ended:
            self._received.milliseconds = self._now()

    def _now(self) -> float:
        waited = min(1000 * (time.perf_counter() - self._started), self._longest_ms())
        self._latest_ms = max(self._latest_ms, waited)
        return self._latest_ms


def cut_off(client: HttpClient, received: Received, remedy: str = "") -> Unavailable:
    events = counted(len(received.events), "event")
    return Unavailable(f"{client.name} cut off its stream after {events}. {remedy}".strip())


def _event(name: str, data: Any, milliseconds: float) -> Event:
    """Its name is the stream's for it, or else the `event` or `type` in its data."""
    if not isinstance(data, dict):
        name = "" if name == "message" else name
        return Event(
            name, {name or "data": "(no message)" if name == "error" and not data else data}, milliseconds
        )
    if name in ("", "message"):
        own = data.get("event", data.get("type"))
        name = own if isinstance(own, str) else ""
    choices = data.get("choices")
    if isinstance(choices, list) and choices and isinstance(choices[0], dict) and "delta" in choices[0]:
        # So that one expression reads a chat completion, streamed or not.
        choices[0]["message"] = choices[0]["delta"] or choices[0].get("message")
    return Event(name, {name: data or True} | data if name else data, milliseconds)


def _parsed(content: bytes | str) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        return _NOT_JSON


async def _first_line(lines: AsyncIterator[bytes]) -> bytes:
    async for line in lines:
        if (line := line.removeprefix(_BYTE_ORDER_MARK)).strip():
            return line
    return b""


async def _between(first: bytes, lines: AsyncIterator[bytes], last: bytes) -> AsyncIterator[bytes]:
    yield first
    async for line in lines:
        yield line
    yield last
