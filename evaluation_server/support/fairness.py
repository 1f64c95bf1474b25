"""Shares a limited resource between tenants."""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


def is_fair(held: int, free: int) -> bool:
    """Whether a tenant may take one more of what is held for long. It leaves as many free as it holds."""
    return held < free


class FairSlots:
    """A semaphore whose next slot goes to the waiting tenant that holds the fewest, and then in turn."""

    def __init__(self, size: int) -> None:
        self._free = size
        self._held: Counter[str] = Counter()
        self._waiting: dict[str, deque[asyncio.Future[None]]] = {}

    @property
    def are_idle(self) -> bool:
        return not self._held

    @asynccontextmanager
    async def held_by(self, tenant: str) -> AsyncIterator[None]:
        turn = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(tenant, deque()).append(turn)
        self._hand_out()
        try:
            await turn
            yield
        finally:
            if not turn.cancelled():
                self._free += 1
                self._held -= Counter([tenant])
                self._hand_out()

    def _hand_out(self) -> None:
        while self._free and self._waiting:
            tenant = min(self._waiting, key=self._held.__getitem__)
            queue = self._waiting.pop(tenant)
            turn = queue.popleft()
            if queue:
                self._waiting[tenant] = queue
            if not turn.cancelled():
                self._free -= 1
                self._held[tenant] += 1
                turn.set_result(None)
