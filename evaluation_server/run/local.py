"""Runs tasks in this process."""

import asyncio

from evaluation_server.domain.task import Task
from evaluation_server.run.steps import Steps, explain


class LocalRunner:
    def __init__(self, steps: Steps, drain_seconds: float) -> None:
        self._steps = steps
        self._drain_seconds = drain_seconds
        self._work: dict[str, asyncio.Task[None]] = {}
        self._asking: set[str] = set()
        self._cancelled: set[str] = set()
        self._draining = False

    def new_owner(self) -> str:
        return self._steps.store.presence.me

    def holds(self, owner: str) -> bool:
        return owner == self._steps.store.presence.me

    async def run(self, task: Task) -> None:
        error = ""
        if not task.cancel_requested:
            work = self._work[task.id] = asyncio.create_task(self._evaluate(task))
            await asyncio.wait([work])
            let_go = self._draining and task.id not in self._cancelled
            del self._work[task.id]
            self._asking.discard(task.id)
            self._cancelled.discard(task.id)
            if not work.cancelled() and (failure := work.exception()):
                error = explain(failure, task.id)
            if let_go:
                return
        await self._steps.finish(task, error)

    async def cancel(self, task_id: str) -> None:
        if task_id in self._work and task_id not in self._cancelled:
            self._cancelled.add(task_id)
            self._work[task_id].cancel()

    async def drain(self) -> None:
        self._draining = True
        # Questions in flight are worth the wait; an ingestion starts over anyway.
        if asking := [work for task_id, work in self._work.items() if task_id in self._asking]:
            await asyncio.wait(asking, timeout=self._drain_seconds)
        for work in self._work.values():
            work.cancel()

    async def _evaluate(self, task: Task) -> None:
        knowledge_base_id = await self._steps.prepare(task)
        self._asking.add(task.id)
        pipeline = self._steps.pipeline(task, knowledge_base_id)
        await pipeline.run(range(task.total), task.spec.concurrency, lambda: self._draining)
