"""Keys, deadlines, retries and paging for the RPCs."""

import math
import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any

import grpc

from ragmeter.errors import RagmeterError, from_rpc_error
from ragmeter.messages import to_value
from ragmeter.transport import BlockingTransport
from ragmeter.values import Reason

_PAGE_SIZE = 1000
_SHORTEST_ATTEMPT = 1.0
# How a dying server or a proxy before it ends a call.
_BROKEN = (
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.CANCELLED,
    grpc.StatusCode.INTERNAL,
    grpc.StatusCode.UNKNOWN,
)


class Backoff:
    """Paces the attempts that follow a lost connection, and raises when they should end."""

    def __init__(self, calls: "Calls", seconds: float) -> None:
        self._calls = calls
        self._seconds = seconds
        self._give_up_at: float | None = None
        self._delay = 0.05

    async def after(self, failure: grpc.RpcError) -> None:
        error = from_rpc_error(failure, self._calls.address)
        if self._give_up_at is None:
            self._give_up_at = time.monotonic() + self._seconds
        if not _may_pass(error) or time.monotonic() >= self._give_up_at:
            raise error from None
        await self._calls.transport.sleep(self._delay * random.uniform(0.5, 1.0))
        self._delay = min(2 * self._delay, 1.0)


def _may_pass(error: RagmeterError) -> bool:
    return error.reason == Reason.SHUTTING_DOWN or (not error.reason and error.code in _BROKEN)


@dataclass(frozen=True)
class Calls:
    address: str
    transport: BlockingTransport
    # It holds the key, and error reporters print local variables.
    metadata: tuple[tuple[str, str], ...] = field(repr=False)
    timeout: float
    upload_timeout: float
    retry_for: float
    reconnect_for: float

    async def call(
        self, method: str, request: Any, retry_for: float | None = None, deadline: float = math.inf
    ) -> Any:
        """No attempt lasts more than a moment beyond `deadline`, a value of time.monotonic()."""

        def attempt() -> Awaitable[Any]:
            timeout = min(self.timeout, max(deadline - time.monotonic(), _SHORTEST_ATTEMPT))
            return self.transport.call(method, request, timeout=timeout, metadata=self.metadata)

        return await self._repeat(attempt, self.retry_for if retry_for is None else retry_for)

    async def send(self, method: str, requests: Callable[[], Iterator[Any]], repeatable: bool) -> Any:
        def attempt() -> Awaitable[Any]:
            return self.transport.send(
                method, requests(), timeout=self.upload_timeout, metadata=self.metadata
            )

        return await self._repeat(attempt, self.retry_for if repeatable else 0)

    async def pages(self, method: str, request: Any, listing: str) -> AsyncIterator[Any]:
        request.page_size = _PAGE_SIZE
        while True:
            response = await self.call(method, request)
            for message in getattr(response, listing):
                yield to_value(message)
            if not response.next_page_token:
                return
            request.page_token = response.next_page_token

    async def follow(self, method: str, request: Any) -> AsyncIterator[Any]:
        """Reopens a broken stream after the last sequence that it delivered."""
        backoff = Backoff(self, self.retry_for)
        while True:
            try:
                async with aclosing(self.transport.stream(method, request, metadata=self.metadata)) as stream:
                    async for response in stream:
                        request.after_sequence = response.sequence
                        backoff = Backoff(self, self.reconnect_for)
                        yield to_value(response)
                return
            except grpc.RpcError as failure:
                await backoff.after(failure)

    async def download(self, method: str, request: Any, write: Callable[[bytes], object]) -> None:
        """Passes on the content of each response. It starts over only while it has passed on none."""
        backoff = Backoff(self, self.retry_for)
        while True:
            try:
                stream = self.transport.stream(
                    method, request, timeout=self.upload_timeout, metadata=self.metadata
                )
                async with aclosing(stream):
                    async for response in stream:
                        backoff = Backoff(self, 0)
                        write(response.content)
                return
            except grpc.RpcError as failure:
                await backoff.after(failure)

    async def _repeat(self, attempt: Callable[[], Awaitable[Any]], seconds: float) -> Any:
        backoff = Backoff(self, seconds)
        while True:
            try:
                return await attempt()
            except grpc.RpcError as failure:
                await backoff.after(failure)
