"""Stops calling a model that is down, and tries it again now and then."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from evaluation_server.domain.errors import BackendError, Unavailable

_UNANSWERED_IN_A_ROW = 5
_UNUSABLE_FROM_THE_START = 50
_PING_SECONDS = 30.0
# These are about the key, the account or the address, and so hold for every input.
_REFUSES_ALL = (*range(300, 400), 401, 402, 403, 404, 405)


def is_outage(error: Exception) -> bool:
    return isinstance(error, Unavailable) or getattr(error, "status", None) in _REFUSES_ALL


class Breaker:
    def __init__(self, has_worked: bool) -> None:
        self.successes = 0
        self._has_worked = has_worked
        self._unusable = self._unanswered = 0
        self._last_error = ""
        self._pinging = asyncio.Lock()
        # Set while the model is known to be down.
        self._next_ping: float | None = None

    def succeeded(self) -> None:
        self.successes += 1
        self._has_worked = True
        self._unanswered, self._next_ping = 0, None

    def failed(self, error: Exception, successes_at_start: int) -> None:
        self._last_error = str(error)
        if not is_outage(error):
            self._unusable += 1
        # Failures take longest and so end in bunches. Only one that no success overtook is evidence.
        elif successes_at_start == self.successes:
            self._unanswered += 1

    async def check(self, ping: Callable[[], Awaitable[None]]) -> None:
        """`ping` is a trivial request. It tells a model that is down from inputs that it cannot handle."""
        if self._is_in_doubt():
            async with self._pinging:
                if self._is_in_doubt():
                    await self._settle(ping)
        elif self._next_ping is not None and time.monotonic() > self._next_ping:
            self._next_ping = float("inf")
            await self._settle(ping)
        if self._next_ping is not None:
            raise Unavailable(f"Not asked, because the model is down. {self._last_error}")
        if not self._has_worked and self._unusable >= _UNUSABLE_FROM_THE_START:
            raise BackendError(
                f"Not asked, because the model has yet to give a usable reply. {self._last_error}"
            )

    async def is_down(self, ping: Callable[[], Awaitable[None]]) -> bool:
        if self._next_ping is None:
            await self._settle(ping)
        return self._next_ping is not None

    def _is_in_doubt(self) -> bool:
        return self._next_ping is None and self._unanswered >= _UNANSWERED_IN_A_ROW

    async def _settle(self, ping: Callable[[], Awaitable[None]]) -> None:
        try:
            await ping()
        except (BackendError, Unavailable) as error:
            if is_outage(error):
                self._next_ping = time.monotonic() + _PING_SECONDS
                return
        self._unanswered, self._next_ping = 0, None
