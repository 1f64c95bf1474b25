"""The one retry policy for calls to other systems."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from typing import TypeVar

from msgspec import Struct

from evaluation_server.domain.errors import Overloaded, Throttled, Unavailable
from evaluation_server.support.pacing import LONGEST_REQUESTED_PAUSE, Pacer

T = TypeVar("T")

# Finding the rate takes some refusals. Only a call that gets them while others pass is at fault itself.
_REFUSALS_PER_ATTEMPT = 4
_SUSPECT_FROM = 3


class Retry(Struct, frozen=True):
    attempts: int = 8
    first_delay: float = 0.1
    longest_delay: float = 10.0

    async def call(
        self, attempt: Callable[[], Awaitable[T]], pacer: Pacer | None = None, tenant: str = ""
    ) -> T:
        """Repeats `attempt` while it raises Unavailable, never sooner than the other side asked.

        With a pacer, each attempt waits for its turn, and a rate limit is waited out.
        """
        failures = refusals = 0
        successes, is_suspect = -1, False
        while True:
            try:
                if pacer is None:
                    return await attempt()
                is_suspect = refusals >= _SUSPECT_FROM
                async with pacer.turn(tenant, self.attempts, self.first_delay, is_suspect):
                    return await attempt()
            except Unavailable as error:
                delay = error.retry_after or 0.0
                if delay > LONGEST_REQUESTED_PAUSE or (pacer and self._gives_up(error, pacer)):
                    raise
                if pacer and isinstance(error, Throttled):
                    refusals += is_suspect or pacer.successes != successes
                    successes = pacer.successes
                    # The pacer keeps the pause. Chance keeps a call from meeting the limit on every round.
                    delay = delay + self._backoff(refusals) if is_suspect else 0.0
                else:
                    delay += self._backoff(failures)
                    failures += 1
                if failures + refusals / _REFUSALS_PER_ATTEMPT >= self.attempts:
                    raise
                await asyncio.sleep(delay)

    def _gives_up(self, error: Unavailable, pacer: Pacer) -> bool:
        """The pacer raises a plain Overloaded for those who were waiting when it gave up."""
        return type(error) is Overloaded or (
            isinstance(error, Overloaded) and pacer.is_hopeless(self.attempts)
        )

    def _backoff(self, failures: int) -> float:
        return min(self.longest_delay, self.first_delay * 2.0 ** min(failures, 30)) * random.uniform(0.5, 1.0)
