"""Reads, cancels, resumes and deletes tasks. A task has one live owner, and only it does the work."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from evaluation_server.domain.dataset import id_of_hash
from evaluation_server.domain.errors import Conflict, RagmeterError, StoreError, shutting_down, task_not_found
from evaluation_server.domain.evaluation import Evaluation
from evaluation_server.domain.task import Status, Task
from evaluation_server.run.steps import Steps
from evaluation_server.support.concurrency import uninterrupted
from evaluation_server.tasks.finding import Filter, by_reference, first_tasks
from evaluation_server.tasks.intake import check_label
from evaluation_server.tasks.planning import Planner
from evaluation_server.tasks.schedule import Scheduler
from evaluation_server.tasks.submit import Admission
from evaluation_server.tasks.view import describe

log = logging.getLogger(__name__)

_CANCEL_WAIT_SECONDS = 5.0


class Control:
    """All that a caller can do with a task that exists."""

    def __init__(self, steps: Steps, planner: Planner, scheduler: Scheduler, admission: Admission) -> None:
        self._steps = steps
        self._store = steps.store
        self._planner = planner
        self.library = planner.library
        self._scheduler = self.scheduler = scheduler
        self._admission = admission

    async def get(self, tenant: str, task_id: str) -> Task:
        """The one way in to a task by its id, its name or "latest": another tenant's is as good as absent."""
        check_label("task_id", task_id)
        task = await self._store.tasks.get(task_id)
        if task is None or task.tenant != tenant:
            task = await by_reference(self._store.tasks, tenant, task_id)
        if task is None:
            raise task_not_found(task_id)
        if not task.ended and (failure := self._scheduler.unrecorded.get(task.id)):
            task.status, task.phase, task.error = Status.FAILED, "", str(failure)
        return task

    async def follow(self, task: Task) -> Task:
        """As it stands now. Once this process has let go of its tasks, a watcher must go elsewhere."""
        task = await self.get(task.tenant, task.id)
        if failure := self._scheduler.unrecorded.get(task.id):
            raise StoreError(str(failure))
        if self._scheduler.drained and not task.ended:
            raise shutting_down()
        return task

    async def is_interrupted(self, task: Task) -> bool:
        if task.ended or await self._store.presence.alive(task.owner):
            return False
        # Its owner may have ended it and left since it was read.
        latest = await self._store.tasks.get(task.id)
        return latest is not None and not latest.ended and latest.owner == task.owner

    async def describe(self, tasks: Sequence[Task]) -> list[Evaluation]:
        errors: dict[str, list[str]] = {}
        for record in await self._store.knowledge_bases.find([task.ingestion_key for task in tasks]):
            if record.error:
                errors.setdefault(record.ingestion_key, []).append(record.error)
        return [
            describe(task, await self.is_interrupted(task), " ".join(errors.get(task.ingestion_key, ())))
            for task in tasks
        ]

    async def cancel(self, task: Task) -> Task:
        if task.ended:
            return task
        live = await self._store.presence.alive(task.owner)

        def request_cancel(stored: Task) -> None:
            if not stored.ended:
                stored.cancel_requested = True
                if not live and stored.owner == task.owner:
                    stored.owner = self._scheduler.new_owner()

        task = await self._store.tasks.update(task.id, request_cancel)
        self._scheduler.wake()
        with suppress(TimeoutError):
            async with asyncio.timeout(_CANCEL_WAIT_SECONDS):
                while not task.ended:
                    await asyncio.sleep(0.02)
                    task = await self.get(task.tenant, task.id)
        return task

    async def resume(self, task: Task) -> Task:
        if task.status is Status.SUCCEEDED:
            raise Conflict(f"Task {task.id} succeeded, so there is nothing to resume.")
        if task.spec.kind == "import":
            raise Conflict(f"Task {task.id} was read from an export, so it has no system to ask.")
        await self._check_idle(task, "Watch it, or wait for its end.")
        await self._admission.check_room(task.tenant)
        await self._planner.check_can_continue(task)
        location = await _location_now(self._planner, task)

        def take_over(stored: Task) -> None:
            self._take_over(stored, task)
            stored.spec = replace(stored.spec, backend_location=location)
            stored.cancel_requested, stored.error = False, ""
            stored.latency, stored.finished_at, stored.intervals = None, None, {}
            stored.retry_through, stored.repeat_summary = stored.sequence, None

        resumed = await self._store.tasks.update(task.id, take_over)
        self._scheduler.wake()
        return resumed

    async def delete(self, tenant: str, task_id: str) -> None:
        task = await self.get(tenant, task_id)
        if task_id == task.spec.name:
            namesakes = await first_tasks(self._store.tasks, tenant, Filter(name=task_id).accepts, 2)
            if len(namesakes) > 1:
                raise Conflict(f"Several tasks are named {task_id!r}. To delete one, give its id.")
        await self._check_idle(task, "Cancel it first.")
        await uninterrupted(self._store.tasks.delete(task.id, lambda stored: _check_untouched(stored, task)))
        await self._steps.knowledge.release(task)
        await self._forget_corrections(tenant, task.spec.signature.dataset)

    async def delete_dataset(self, tenant: str, dataset_id: str) -> None:
        dataset = await self.library.get(tenant, dataset_id)
        await self.library.delete(tenant, dataset_id)
        await self._forget_corrections(tenant, dataset.hash)

    async def _forget_corrections(self, tenant: str, version: str) -> None:
        """They last while their dataset is stored, or any task on it is."""
        store = self._store
        if (
            await store.corrections.page(tenant, version, "", 1)
            and not await store.datasets.get(tenant, id_of_hash(version))
            and not await first_tasks(
                store.tasks, tenant, lambda one: one.spec.signature.dataset == version, 1
            )
        ):
            await store.corrections.forget(tenant, version)

    async def adopt_interrupted(self) -> None:
        """Continues the unfinished tasks of dead processes, as far as this one is configured alike."""
        for entry in await self._store.tasks.unfinished():
            try:
                if not await self._store.presence.alive(entry.owner):
                    await self._adopt(await self.get(entry.tenant, entry.id), entry.owner)
            except RagmeterError as error:
                log.warning("task not continued", extra={"task_id": entry.id, "error": str(error)})

    async def _adopt(self, task: Task, dead_owner: str) -> None:
        if task.ended or task.owner != dead_owner:
            return
        await check_same_setting(self._planner, task)
        await self._store.tasks.update(task.id, lambda stored: self._take_over(stored, task))

    def _take_over(self, stored: Task, seen: Task) -> None:
        _check_untouched(stored, seen)
        stored.owner, stored.status, stored.phase = self._scheduler.new_owner(), Status.PENDING, ""

    async def _check_idle(self, task: Task, remedy: str) -> None:
        if not task.ended and await self._store.presence.alive(task.owner):
            raise Conflict(f"Task {task.id} is {task.status.word}. {remedy}")


async def check_same_setting(planner: Planner, task: Task) -> None:
    """For a process that takes up a task unasked. Only a person can tell that a backend merely moved."""
    await planner.check_can_continue(task)
    if (location := await _location_now(planner, task)) != task.spec.backend_location:
        raise Conflict(
            f"Backend {task.spec.backend!r} was {task.spec.backend_location} when the task started, and is "
            f"{location} in the process that took it up. Give both the same settings, then resume the task."
        )


async def _location_now(planner: Planner, task: Task) -> str:
    if task.spec.kind != "run":
        return task.spec.backend_location
    return (await planner.backends.get(task.tenant, task.spec.backend)).location


def _check_untouched(stored: Task, seen: Task) -> None:
    if (stored.owner, stored.status) != (seen.owner, seen.status):
        raise Conflict(f"Task {seen.id} has just changed, and is now {stored.status.word}.")
