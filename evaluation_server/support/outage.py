"""Tells a system or a model that is down from one that fails on some inputs."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from evaluation_server.domain.errors import BackendError, LimitExceeded, Refused, Unavailable

# A trivial request. With one, an outage is confirmed before it is declared, and its end is noticed.
Ping = Callable[[], Awaitable[None]]

_PING_SECONDS = 30.0
# These are about the key, the account or the address, and so hold for every input.
_REFUSES_ALL = (*range(300, 400), 401, 402, 403, 404, 405)


class Patience(NamedTuple):
    """How many failures it takes to give up, and what to say then. `{}` stands for their number."""

    unanswered_in_a_row: int
    down: str
    failed_from_the_start: int
    never_worked: str


class OutageDetector:
    """Watches the calls to one endpoint, and says when more of them would be wasted."""

    def __init__(self, patience: Patience, has_worked: bool) -> None:
        self.successes = 0
        self._patience = patience
        self._has_worked = has_worked
        self._failures = self._unanswered = 0
        self._last_error = ""
        self._pinging = asyncio.Lock()
        # Set while the endpoint is known to be down.
        self._next_ping: float | None = None

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Notes how the call inside it ends."""
        successes = self.successes
        try:
            yield
        except (BackendError, Unavailable, LimitExceeded) as error:
            self._last_error = str(error)
            self._failures += 1
            # Failures take longest and so end in bunches. Only one that no success overtook is evidence.
            self._unanswered += _is_outage(error) and successes == self.successes
            raise
        self.successes += 1
        self._has_worked, self._unanswered, self._next_ping = True, 0, None

    async def check(self, ping: Ping | None = None) -> None:
        """Raises while the endpoint is down, or once it has failed too often without ever working."""
        if self._is_in_doubt():
            async with self._pinging:
                if self._is_in_doubt():
                    await self._settle(ping)
        elif self._next_ping is not None and time.monotonic() > self._next_ping:
            self._next_ping = float("inf")
            await self._settle(ping)
        if self._next_ping is not None:
            raise Unavailable(f"{self._patience.down.format(self._unanswered)} {self._last_error}")
        if not self._has_worked and self._failures >= self._patience.failed_from_the_start:
            raise BackendError(f"{self._patience.never_worked.format(self._failures)} {self._last_error}")

    async def is_down(self, ping: Ping) -> bool:
        if self._next_ping is None:
            await self._settle(ping)
        return self._next_ping is not None

    def _is_in_doubt(self) -> bool:
        return self._next_ping is None and self._unanswered >= self._patience.unanswered_in_a_row

    async def _settle(self, ping: Ping | None) -> None:
        if ping and await _answers(ping):
            self._unanswered, self._next_ping = 0, None
        else:
            self._next_ping = time.monotonic() + _PING_SECONDS


async def _answers(ping: Ping) -> bool:
    try:
        await ping()
    except (BackendError, Unavailable) as error:
        return not _is_outage(error)
    return True


def _is_outage(error: Exception) -> bool:
    return isinstance(error, Unavailable) or (isinstance(error, Refused) and error.status in _REFUSES_ALL)
