"""The steps of a task as activities. Any of them may run twice, and the store makes that harmless."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from cachetools import LRUCache
from temporalio import activity
from temporalio.exceptions import ApplicationError

from evaluation_server.domain.errors import Conflict, NotFound, StoreError, task_not_found
from evaluation_server.domain.task import Task
from evaluation_server.run.pipeline import Pipeline
from evaluation_server.run.steps import Steps, explain
from evaluation_server.run.temporal.workflow import Job, Shard

HEARTBEAT_SECONDS = 0.5

# A pipeline holds the index that matches chunks to passages, which is too costly to build for each shard.
_KEPT_PIPELINES = 16


class Activities:
    """`check` raises unless this process is set up as the one that accepted a task."""

    def __init__(self, steps: Steps, check: Callable[[Task], Awaitable[None]]) -> None:
        self._steps = steps
        self._check = check
        self._pipelines: LRUCache[str, Pipeline] = LRUCache(_KEPT_PIPELINES)

    @activity.defn
    async def prepare(self, job: Job) -> str:
        async with self._step(job):
            task = await self._task(job)
            if task.cancel_requested:
                raise Conflict("It was cancelled before it started.")
            await self._check(task)
            return await self._steps.prepare(task)

    @activity.defn
    async def evaluate(self, shard: Shard) -> None:
        async with self._step(shard.job):
            pipeline = await self._pipeline(shard.job)
            await pipeline.run(range(shard.start, shard.stop), shard.slots, activity.is_worker_shutdown)
        if activity.is_worker_shutdown():
            raise ApplicationError("The worker is shutting down; another continues the shard.")

    @activity.defn
    async def finish(self, job: Job) -> None:
        self._pipelines.pop(job.owner, None)
        async with self._step(job):
            with suppress(Conflict, NotFound):
                task = await self._task(job)
                await self._steps.finish(task, task.error)

    async def _task(self, job: Job) -> Task:
        task = await self._steps.store.tasks.get(job.task_id)
        if task is None:
            raise task_not_found(job.task_id)
        task.check_held_by(job.owner)
        return task

    async def _pipeline(self, job: Job) -> Pipeline:
        if job.owner not in self._pipelines:
            task = await self._task(job)
            await self._check(task)
            self._pipelines.setdefault(job.owner, self._steps.pipeline(task, job.knowledge_base_id or ""))
        return self._pipelines[job.owner]

    @asynccontextmanager
    async def _step(self, job: Job) -> AsyncIterator[None]:
        """Heartbeats. Only a failure of the store is worth a retry, as the pipeline has made its own."""
        beating = asyncio.create_task(_heartbeat())
        try:
            yield
        except StoreError:
            raise
        except Exception as error:
            # The cause may quote users' text, so it goes to the store and not into the history.
            await self._record_failure(job, explain(error, job.task_id))
            raise ApplicationError("The task has the cause.", non_retryable=True) from None
        finally:
            beating.cancel()

    async def _record_failure(self, job: Job, message: str) -> None:
        def change(task: Task) -> None:
            task.check_held_by(job.owner)
            task.error = task.error or message

        with suppress(Conflict, NotFound):
            await self._steps.store.tasks.update(job.task_id, change)


async def _heartbeat() -> None:
    while True:
        activity.heartbeat()
        await asyncio.sleep(HEARTBEAT_SECONDS)
