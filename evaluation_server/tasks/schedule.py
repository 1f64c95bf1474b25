"""Hands the tasks that this process holds to its runner, fairly between tenants."""

import asyncio
import logging
import time
from collections import Counter
from contextlib import suppress

from evaluation_server.domain.errors import Conflict, NotFound, RagmeterError, StoreError
from evaluation_server.domain.runner import Runner
from evaluation_server.domain.store import QueueEntry
from evaluation_server.domain.task import Status, Task, now
from evaluation_server.run.steps import Steps, explain
from evaluation_server.support.concurrency import happens_within
from evaluation_server.support.fairness import is_fair
from evaluation_server.support.waiting import keeps_waiting

log = logging.getLogger(__name__)

# Other processes announce a cancel or a new task only through the store.
_POLL_SECONDS = 0.2
_RETRY_SECONDS = 2.0


class Scheduler:
    """Looks at the unfinished tasks in the store, and starts those whose turn has come."""

    def __init__(self, steps: Steps, runner: Runner) -> None:
        self.has_run_a_task = asyncio.Event()
        self.draining = self.drained = False
        # Failures that the store could not take, for those who ask this process about the task.
        self.unrecorded: dict[str, StoreError] = {}
        self._steps = steps
        self._store = steps.store
        self._runner = runner
        self._running: dict[str, asyncio.Task[None]] = {}
        self._last_turn: dict[str, float] = {}
        self._woken = asyncio.Event()

    def new_owner(self) -> str:
        return self._runner.new_owner()

    async def is_shared(self) -> bool:
        """Whether several tenants have a key."""
        return len({key.tenant for key in await self._store.keys.all() if key.revoked_at is None}) > 1

    def wake(self) -> None:
        self._woken.set()

    async def run(self) -> None:
        keeps_waiting.set(lambda: not self.draining)
        while not self.draining:
            self._woken.clear()
            try:
                await self._look()
            except RagmeterError as error:
                log.warning("scheduling failed", extra={"error": str(error)})
                await asyncio.sleep(_RETRY_SECONDS)
            await happens_within(self._woken, _POLL_SECONDS)

    async def drain(self) -> None:
        self.draining = True
        self.wake()
        await self._runner.drain()
        await asyncio.gather(*self._running.values())
        self.drained = True

    async def _look(self) -> None:
        # Noted before the read, which may still show as running a task that ends meanwhile.
        launched = set(self._running)
        entries = await self._store.tasks.unfinished()
        mine = [entry for entry in entries if self._runner.holds(entry.owner)]
        for entry in mine:
            if entry.id in launched:
                if entry.cancel_requested:
                    await self._runner.cancel(entry.id)
            elif entry.status is Status.RUNNING or entry.cancel_requested:
                await self._launch(entry)
        running = [
            one
            for one in entries
            if one.status is Status.RUNNING and await self._store.presence.alive(one.owner)
        ]
        waiting = [one for one in mine if one.status is Status.PENDING and one.id not in self._running]
        is_shared = bool(waiting) and len(mine) > 1 and await self.is_shared()
        while in_turn := self._next(running, waiting, is_shared):
            waiting.remove(in_turn)
            running.append(in_turn)
            await self._launch(in_turn)
        self._steps.stats.running_tasks, self._steps.stats.queued_tasks = len(self._running), len(waiting)

    def _next(
        self, running: list[QueueEntry], waiting: list[QueueEntry], is_shared: bool
    ) -> QueueEntry | None:
        """The oldest task of the tenant with the fewest running, and then the longest wait for a turn."""
        load = Counter(entry.tenant for entry in running if self._runner.holds(entry.owner))
        if (room := self._steps.limits.running_tasks - load.total()) <= 0:
            return None
        in_use = {entry.lane for entry in running}
        free = (
            entry
            for entry in waiting
            if entry.lane not in in_use and (not is_shared or is_fair(load[entry.tenant], room))
        )
        return min(
            free, key=lambda one: (load[one.tenant], self._last_turn.get(one.tenant, 0.0)), default=None
        )

    async def _launch(self, entry: QueueEntry) -> None:
        def begin(task: Task) -> None:
            task.check_held_by(entry.owner)
            task.status, task.started_at = Status.RUNNING, task.started_at or now()

        try:
            task = await self._store.tasks.update(entry.id, begin)
        except (Conflict, NotFound):
            return
        except StoreError as error:
            if unstarted := await self._store.tasks.get(entry.id):
                self._running[entry.id] = asyncio.create_task(self._see_through(unstarted, error))
            return
        if not self.draining:
            log.info("task started", extra={"task_id": task.id, "tenant": task.tenant})
            self._last_turn[task.tenant] = time.monotonic()
            self._running[task.id] = asyncio.create_task(self._see_through(task))
            self.has_run_a_task.set()

    async def _see_through(self, task: Task, failure: StoreError | None = None) -> None:
        try:
            await (self._fail(task, failure) if failure else self._runner.run(task))
        except Exception as error:
            await self._fail(task, error)
        finally:
            del self._running[task.id]
            self.wake()

    async def _fail(self, task: Task, error: Exception) -> None:
        """Ends a task that its runner could not, as soon as the store takes writes again."""
        message = explain(error, task.id)
        while not self.draining:
            try:
                with suppress(Conflict, NotFound):
                    await self._steps.finish(task, message)
                self.unrecorded.pop(task.id, None)
                return
            except StoreError as failure:
                self.unrecorded[task.id] = failure
                await asyncio.sleep(_RETRY_SECONDS)
