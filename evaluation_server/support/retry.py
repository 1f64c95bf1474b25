"""The one retry policy for calls to other systems."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from typing import TypeVar

from msgspec import Struct

from evaluation_server.domain.errors import Unavailable

T = TypeVar("T")


class Retry(Struct, frozen=True):
    attempts: int = 8
    first_delay: float = 0.1
    longest_delay: float = 10.0
    # A system that asks for a longer pause than this is as good as down.
    longest_requested_delay: float = 300.0

    async def call(self, attempt: Callable[[], Awaitable[T]]) -> T:
        """Repeats `attempt` while it raises Unavailable, never sooner than the other side asked."""
        for failures in range(self.attempts - 1):
            try:
                return await attempt()
            except Unavailable as error:
                requested = error.retry_after or 0.0
                if requested > self.longest_requested_delay:
                    raise
                backoff = min(self.longest_delay, self.first_delay * 2**failures)
                await asyncio.sleep(requested + backoff * random.uniform(0.5, 1.0))
        return await attempt()
