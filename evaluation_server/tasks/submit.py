"""Makes new tasks: from a request, from recorded outputs, or from another task's outputs."""

import asyncio
import hashlib
import logging
import secrets
from collections.abc import AsyncIterable, AsyncIterator, Sequence
from contextlib import asynccontextmanager
from itertools import chain
from typing import TYPE_CHECKING

from msgspec import Struct, json
from msgspec.structs import replace

from evaluation_server.domain.dataset import Question
from evaluation_server.domain.errors import Conflict, InvalidInput, NotFound, Reason, shutting_down
from evaluation_server.domain.pair import Output, PairResult
from evaluation_server.domain.store import Store
from evaluation_server.domain.task import Request, Spec, Status, SweepPlace, Task, now
from evaluation_server.metrics.registry import with_fitting
from evaluation_server.run.pages import pair_pages
from evaluation_server.support.concurrency import pages_from, uninterrupted
from evaluation_server.tasks.intake import OutputIntake, check_label
from evaluation_server.tasks.planning import Planner
from evaluation_server.tasks.schedule import Scheduler

if TYPE_CHECKING:
    from evaluation_server.datasets.layouts.export import Export

log = logging.getLogger(__name__)


class ScoreRequest(Struct, frozen=True):
    metrics: tuple[str, ...] = ()
    name: str = ""
    request_id: str = ""
    refusals: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    commit: str = ""


class RescoreRequest(Struct, frozen=True):
    metrics: tuple[str, ...] = ()
    name: str = ""
    request_id: str = ""
    dataset_id: str = ""
    refusals: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()


class Admission:
    """Checks a request, and stores the task that it asks for."""

    def __init__(self, store: Store, planner: Planner, scheduler: Scheduler) -> None:
        self._store = store
        self._planner = planner
        self._scheduler = scheduler

    async def start(self, tenant: str, request: Request) -> Task:
        digest = digest_of(request)
        if earlier := await self._admit(tenant, request, digest):
            return earlier
        return await self._create(await self._run_task(tenant, request, digest))

    async def start_sweep(
        self, tenant: str, requests: Sequence[tuple[Request, SweepPlace]], digest: str
    ) -> None:
        """Checks every request before it stores a task. Those that can share an index follow each other."""
        await self.check_room(tenant, len(requests))
        groups: dict[str, list[Task]] = {}
        no_dataset = None
        for request, place in requests:
            try:
                task = await self._run_task(tenant, request, digest)
            except NotFound as error:
                # Last, so that a caller who has yet to upload it learns first of any other fault.
                if error.reason != Reason.DATASET_NOT_FOUND:
                    raise
                no_dataset = error
                continue
            task.spec, task.ingestion_key = (
                replace(task.spec, sweep=place),
                f"{place.id}:{task.ingestion_key}",
            )
            groups.setdefault(task.ingestion_key, []).append(task)
        if no_dataset:
            raise no_dataset

        async def create() -> None:
            for task in chain(*groups.values()):
                await self._create(replace(task, created_at=now()), wake=False)

        await uninterrupted(create())
        self._scheduler.wake()

    async def _run_task(self, tenant: str, request: Request, digest: str) -> Task:
        spec, dataset = await self._planner.plan(tenant, request)
        task = self._new_task(tenant, spec, request.request_id, digest)
        task.total = min(dataset.questions, request.limit or dataset.questions)
        task.passages = 0 if spec.in_place else dataset.passages
        if request.ingestion_group:
            task.ingestion_key = digest_of(
                tenant, request.ingestion_group, spec.backend, dataset.hash, spec.index
            )
        return task

    async def score(
        self, tenant: str, request: ScoreRequest, parts: AsyncIterable[Sequence[tuple[Question, Output]]]
    ) -> Task:
        # Whether a repeated request id carries the same outputs shows only once they are all in.
        await self._admit(tenant, request, digest=None)
        signature = self._planner.scoring.signature(request.metrics, "")
        spec = Spec("score", signature, self._planner.default_concurrency, request.name)
        task = self._new_task(tenant, spec, request.request_id, "")
        intake, content = OutputIntake(self._planner.limits), hashlib.sha256()

        def check(part: Sequence[tuple[Question, Output]]) -> None:
            for row in part:
                intake.add(*row)
                content.update(json.encode(row, order="deterministic"))

        async with self._draft(task):
            async for part in parts:
                await asyncio.to_thread(check, part)
                await self._store.pairs.stage(
                    task.id, [PairResult(at, *row) for at, row in enumerate(part, task.total)]
                )
                task.total += len(part)
            if not task.total:
                raise InvalidInput("There are no outputs to score.")
            alone = intake.has_answers_alone and intake.has_texts
            names = with_fitting(request.metrics, quotes=intake.has_quotes, answers_alone=alone)
            task.spec = replace(spec, signature=self._planner.scoring.signature(names, intake.truth_hash))
            task.request_digest = digest_of(request, content.hexdigest())
            return await self._create(task)

    async def rescore(self, source: Task, request: ScoreRequest) -> Task:
        digest = digest_of(request, source.id)
        if earlier := await self._admit(source.tenant, request, digest):
            return earlier
        if not source.ended or not source.totals.with_output:
            state = "has no outputs" if source.ended else "has not ended"
            raise Conflict(
                f"Task {source.id} {state}, so it cannot be rescored. Let it finish, or resume it."
            )
        had = source.spec.signature.metrics
        names = with_fitting(
            request.metrics, quotes="evidence_recall" in had, answers_alone="answer_found" in had
        )
        spec = replace(
            source.spec,
            kind="rescore",
            signature=self._planner.scoring.signature(names, source.spec.signature.dataset),
            name=request.name or source.spec.name,
            source_task_id=source.id,
            stored_dataset_id="",
        )
        task = self._new_task(source.tenant, spec, request.request_id, digest)
        task.total = source.total
        async with self._draft(task):
            async for page in pair_pages(self._store.pairs, source.id, contexts=True):
                outputs = [
                    PairResult(one.position, one.question, one.output, error=one.error) for one in page
                ]
                await self._store.pairs.stage(task.id, outputs)
            return await self._create(task)

    async def restore(self, tenant: str, name: str, export: "Export") -> Task:
        """Stores an export as a task that has ended, with the scores that it has."""
        check_label("name", name)
        spec = Spec("import", export.signature, 0, name, source_task_id=export.task_id)
        task, intake = self._new_task(tenant, spec, "", ""), OutputIntake(self._planner.limits)
        task.total = export.total

        def checked(pair: PairResult) -> PairResult:
            intake.add(pair.question, pair.output or Output())
            return pair

        async with self._draft(task):
            async for page in pages_from(map(checked, export.pairs), 1000):
                await self._store.pairs.restore(task, page)
            task.status, task.finished_at = export.status, now()
            task.latency = await self._store.pairs.latency(task.id)
            return await self._create(task)

    async def check_room(self, tenant: str, tasks: int = 1) -> None:
        if self._scheduler.draining:
            raise shutting_down()
        entries = await self._store.tasks.unfinished()
        queued = sum(entry.tenant == tenant and entry.status is Status.PENDING for entry in entries)
        self._planner.limits.check(
            "queued_tasks", queued + tasks, "With this request, the length of your queue"
        )

    async def _admit(self, tenant: str, request: Request | ScoreRequest, digest: str | None) -> Task | None:
        """Returns the task that this request already made, if it is a repeat."""
        check_label("name", request.name)
        check_label("request_id", request.request_id)
        earlier = (
            await self._store.tasks.by_request_id(tenant, request.request_id) if request.request_id else None
        )
        if earlier is None:
            await self.check_room(tenant)
        elif digest is not None:
            _check_same_request(earlier, digest)
        return earlier

    def _new_task(self, tenant: str, spec: Spec, request_id: str, digest: str) -> Task:
        task_id = f"ev-{secrets.token_hex(6)}"
        owner = self._scheduler.new_owner()
        return Task(
            id=task_id,
            tenant=tenant,
            spec=spec,
            created_at=now(),
            ingestion_key=task_id,
            owner=owner,
            request_id=request_id,
            request_digest=digest,
        )

    @asynccontextmanager
    async def _draft(self, task: Task) -> AsyncIterator[None]:
        try:
            await self._store.tasks.create_draft(task)
            yield
        finally:
            await uninterrupted(self._store.tasks.discard(task.id))

    async def _create(self, task: Task, wake: bool = True) -> Task:
        stored = await self._store.tasks.create(task)
        _check_same_request(stored, task.request_digest)
        log.info("task accepted", extra={"task_id": stored.id, "tenant": stored.tenant})
        if wake:
            self._scheduler.wake()
        return stored


def digest_of(*parts: object) -> str:
    return hashlib.sha256(json.encode(parts, order="deterministic")).hexdigest()


def _check_same_request(earlier: Task, digest: str) -> None:
    if earlier.request_digest != digest:
        raise Conflict(
            f"request_id {earlier.request_id!r} started task {earlier.id} with a different request. "
            "Use a new id.",
            Reason.REQUEST_ID_REUSED,
        )
