"""The workflow of one task. It handles ids and positions only; all text stays in the store."""

import asyncio
import math
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError

SHARD_SLOTS = 8

# An activity costs about 100 ms and 6 history events, so each slot of a shard takes many pairs in turn.
_PAIRS_PER_SLOT = 32
# Temporal allows a workflow 2,000 pending activities.
_MOST_LANES = 1000
# The task's own timeout and the heartbeats are the real bounds.
_LONGEST_ACTIVITY = timedelta(days=365)
_RETRY = RetryPolicy(initial_interval=timedelta(seconds=0.5), maximum_interval=timedelta(seconds=10))


@dataclass(frozen=True)
class Job:
    task_id: str
    owner: str
    total: int
    concurrency: int
    heartbeat_seconds: float
    # Carried over when the workflow continues as new.
    knowledge_base_id: str | None = None
    start: int = 0


@dataclass(frozen=True)
class Shard:
    job: Job
    start: int
    stop: int
    slots: int


def lanes_of(concurrency: int) -> list[int]:
    """The slots of each lane. A lane runs one shard at a time, so their sum bounds the pairs in flight."""
    slots = min(concurrency, _MOST_LANES * SHARD_SLOTS)
    lanes = math.ceil(slots / SHARD_SLOTS)
    return [(slots + lane) // lanes for lane in range(lanes)]


@workflow.defn(name="Evaluation")
class EvaluationWorkflow:
    @workflow.init
    def __init__(self, job: Job) -> None:
        self._job = job
        self._next = job.start
        self._stopped = False
        self._activities: list[asyncio.Task[Any]] = []

    @workflow.run
    async def run(self, _: Job) -> None:
        await self._outlast_cancel(asyncio.create_task(self._evaluate()))
        if not self._stopped and self._next < self._job.total:
            workflow.continue_as_new(replace(self._job, start=self._next))
        await self._outlast_cancel(self._start("finish", self._job))

    async def _evaluate(self) -> None:
        if self._job.knowledge_base_id is None:
            self._job = replace(self._job, knowledge_base_id=await self._attempt("prepare", self._job))
        lanes = lanes_of(self._job.concurrency)
        rounds = min(_PAIRS_PER_SLOT, max(1, self._job.total // sum(lanes)))
        await asyncio.gather(*(self._lane(slots, slots * rounds) for slots in lanes))

    async def _lane(self, slots: int, size: int) -> None:
        while not self._stopped and self._next < self._job.total:
            start, self._next = self._next, min(self._next + size, self._job.total)
            await self._attempt("evaluate", Shard(self._job, start, self._next, slots))
            if workflow.info().is_continue_as_new_suggested():
                return

    async def _attempt(self, activity: str, argument: Job | Shard) -> Any:
        """One that fails has stored why, and stops the others."""
        if self._stopped:
            return None
        handle = self._start(activity, argument)
        self._activities.append(handle)
        try:
            return await handle
        except (ActivityError, asyncio.CancelledError):
            self._stop()
        finally:
            self._activities.remove(handle)

    def _start(self, activity: str, argument: Job | Shard) -> asyncio.Task[Any]:
        return workflow.start_activity(
            activity,
            argument,
            start_to_close_timeout=_LONGEST_ACTIVITY,
            heartbeat_timeout=timedelta(seconds=self._job.heartbeat_seconds),
            retry_policy=_RETRY,
            # Clean-up must not start while a shard is still asking.
            cancellation_type=workflow.ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
        )

    def _stop(self) -> None:
        if not self._stopped:
            self._stopped = True
            for handle in self._activities:
                handle.cancel()

    async def _outlast_cancel(self, work: asyncio.Task[Any]) -> None:
        while not work.done():
            try:
                await asyncio.shield(work)
            except asyncio.CancelledError:
                self._stop()
        work.result()
