"""Watchers. Each is a cursor over stored events, so a slow one costs the run nothing."""

import asyncio
from collections import Counter
from collections.abc import AsyncGenerator, Callable
from typing import Generic, TypeVar

from cachetools import LRUCache

from evaluation_server.domain.errors import InvalidInput, LimitExceeded
from evaluation_server.domain.store import Pairs
from evaluation_server.domain.task import Event, EventKind, Task
from evaluation_server.run.steps import Steps
from evaluation_server.support.fairness import is_fair
from evaluation_server.support.waiting import keeps_waiting
from evaluation_server.tasks.manage import Control

Message = TypeVar("Message")

_POLL_SECONDS = 0.04
_HEARTBEAT_SECONDS = 5.0
_SHARED_PAGES = 8
_WATCHERS_AT_ONCE = 6


class _Feed(Generic[Message]):
    """What the watchers of one task share: one poll of the store, and its latest pages, rendered once."""

    def __init__(
        self, task: Task, control: Control, pairs: Pairs, render: Callable[[Event], Message]
    ) -> None:
        self.task = task
        self.watchers = 0
        self._control = control
        self._pairs = pairs
        self._render = render
        self._pages: LRUCache[int, asyncio.Task[tuple[list[Message], int]]] = LRUCache(_SHARED_PAGES)
        self._next_change: asyncio.Task[None] | None = None

    def see(self, task: Task) -> None:
        if task.sequence >= self.task.sequence:
            self.task = task

    async def changed(self, seconds: float) -> bool:
        if self._next_change is None or self._next_change.done():
            self._next_change = asyncio.create_task(self._poll(self.task.sequence))
        change = self._next_change
        await asyncio.wait([change], timeout=seconds)
        if change.done():
            change.result()
        return change.done()

    async def page(self, after: int) -> tuple[list[Message], int]:
        """The next messages, and the sequence that they reach."""
        if after not in self._pages:
            self._pages[after] = asyncio.create_task(self._read(after, self.task.sequence))
        try:
            return await asyncio.shield(self._pages[after])
        except Exception:
            self._pages.pop(after, None)
            raise

    def close(self) -> None:
        if self._next_change:
            self._next_change.cancel()

    async def _poll(self, sequence: int) -> None:
        while self.task.sequence == sequence:
            await asyncio.sleep(_POLL_SECONDS)
            self.see(await self._control.follow(self.task))

    async def _read(self, after: int, through: int) -> tuple[list[Message], int]:
        events = await self._pairs.events(self.task.id, after, through)
        # A delete takes events away, and that must not pass for a gap.
        await self._control.get(self.task.tenant, self.task.id)
        messages = await asyncio.to_thread(lambda: [self._render(event) for event in events])
        return messages, events[-1].sequence if events else through


class Feeds(Generic[Message]):
    """Serves the watchers of all tasks."""

    def __init__(self, steps: Steps, control: Control, render: Callable[[Event], Message]) -> None:
        self._steps = steps
        self._control = control
        self._render = render
        self._feeds: dict[str, _Feed[Message]] = {}
        self._watchers: Counter[str] = Counter()
        self._turns = asyncio.Semaphore(_WATCHERS_AT_ONCE)

    async def watch(self, task: Task, after: int) -> AsyncGenerator[Message, None]:
        if not 0 <= after <= task.sequence:
            raise InvalidInput(
                f"after_sequence is {after}, but the events of task {task.id} go from 1 to {task.sequence}."
            )
        stats = self._steps.stats
        keeps_waiting.set(lambda: not self._control.scheduler.draining)
        await self._check_room(task.tenant)
        if task.id not in self._feeds:
            self._feeds[task.id] = _Feed(task, self._control, self._steps.store.pairs, self._render)
        feed = self._feeds[task.id]
        feed.see(task)
        feed.watchers += 1
        stats.watchers += 1
        self._watchers[task.tenant] += 1
        try:
            # The first heartbeat comes early, to tell at once of a task that nobody runs.
            patience = 0.5
            while after < feed.task.sequence or not feed.task.ended:
                if after < feed.task.sequence:
                    messages, after = await feed.page(after)
                    for message in messages:
                        await self._take_turn()
                        yield message
                elif not await feed.changed(patience):
                    patience, current = _HEARTBEAT_SECONDS, feed.task
                    if current.sequence == after:
                        yield self._render(
                            current.event(EventKind.HEARTBEAT, await self._control.is_interrupted(current))
                        )
        finally:
            stats.watchers -= 1
            self._watchers[task.tenant] -= 1
            feed.watchers -= 1
            if not feed.watchers:
                self._feeds.pop(task.id).close()

    async def _check_room(self, tenant: str) -> None:
        limits, stats, is_shared = (
            self._steps.limits,
            self._steps.stats,
            await self._control.scheduler.is_shared(),
        )
        limits.check("watchers", stats.watchers + 1, "With this one, the number of watchers")
        if is_shared and not is_fair(self._watchers[tenant], limits.watchers - stats.watchers):
            raise LimitExceeded(
                f"You have {self._watchers[tenant]:,} watchers, your share of limits.watchers. Close some."
            )

    async def _take_turn(self) -> None:
        """Only a few watchers write in each round of the loop, so runs and other calls keep their pace."""
        if self._steps.stats.watchers > _WATCHERS_AT_ONCE:
            async with self._turns:
                await asyncio.sleep(0)
