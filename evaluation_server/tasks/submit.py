"""Makes new tasks: from a request, from recorded outputs, or from another task's outputs."""

import asyncio
import hashlib
import logging
import secrets
from collections.abc import AsyncIterable, AsyncIterator, Sequence
from contextlib import asynccontextmanager
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Raw, Struct, json
from msgspec.structs import asdict, replace

from evaluation_server.domain.dataset import DatasetInfo
from evaluation_server.domain.errors import Conflict, InvalidInput, NotFound, Reason, shutting_down
from evaluation_server.domain.pair import DECLINING, PairResult, RecordedOutput
from evaluation_server.domain.store import Store
from evaluation_server.domain.task import Request, Spec, Status, SweepPlace, Task, now
from evaluation_server.metrics.registry import as_asked
from evaluation_server.run.clusters import summarise_clusters
from evaluation_server.support.concurrency import for_each, pages_from, uninterrupted
from evaluation_server.tasks.intake import OutputIntake, check_label, check_labels
from evaluation_server.tasks.planning import Planner
from evaluation_server.tasks.rescoring import Outputs
from evaluation_server.tasks.schedule import Scheduler
from evaluation_server.tasks.survey import Survey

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


_AnyRequest = Request | ScoreRequest | RescoreRequest
_COUNT_ONLY_IF_SET = {"repeats", "first_turns_only", "refusals", "tags"}


class _Run(NamedTuple):
    task: Task
    dataset: DatasetInfo
    request: Request


class Admission:
    """Checks a request, and stores the task that it asks for."""

    def __init__(self, store: Store, planner: Planner, scheduler: Scheduler) -> None:
        self._store = store
        self._planner = planner
        self._scheduler = scheduler

    async def start(self, tenant: str, request: Request) -> Task:
        digest = digest_of(identity_of(request))
        if earlier := await self._admit(tenant, request, digest):
            return earlier
        return await self._create_run(*await self._run_task(tenant, request, digest))

    async def start_sweep(
        self, tenant: str, requests: Sequence[tuple[Request, SweepPlace]], digest: str
    ) -> None:
        """Checks every request before it stores a task. Those that can share an index follow each other."""
        await self.check_room(tenant, len(requests))
        groups: dict[str, list[_Run]] = {}
        no_dataset = None
        for request, place in requests:
            try:
                _check_labels(request)
                run = await self._run_task(tenant, request, digest)
            except NotFound as error:
                # Last, so that a caller who has yet to upload it learns first of any other fault.
                if error.reason != Reason.DATASET_NOT_FOUND:
                    raise
                no_dataset = error
                continue
            task = run.task
            task.spec, task.ingestion_key = (
                replace(task.spec, sweep=place),
                f"{place.id}:{task.ingestion_key}",
            )
            groups.setdefault(task.ingestion_key, []).append(run)
        if no_dataset:
            raise no_dataset

        async def create() -> None:
            for task, dataset, request in chain(*groups.values()):
                await self._create_run(replace(task, created_at=now()), dataset, request, wake=False)

        await uninterrupted(create())
        self._scheduler.wake()

    async def _run_task(self, tenant: str, request: Request, digest: str) -> "_Run":
        spec, dataset, total = await self._planner.plan(tenant, request)
        task = self._new_task(tenant, spec, request.request_id, digest)
        task.total, task.passages = total, 0 if spec.in_place else dataset.passages
        if request.ingestion_group:
            task.ingestion_key = digest_of(
                tenant, request.ingestion_group, spec.backend, dataset.hash, spec.index
            )
        return _Run(task, dataset, request)

    async def _create_run(
        self, task: Task, dataset: DatasetInfo, request: Request, wake: bool = True
    ) -> Task:
        if not task.spec.staged:
            return await self._create(task, wake)
        async with self._draft(task):
            await self._stage(task, self._planner.pairs(task.tenant, dataset, request))
            return await self._create(task, wake)

    async def score(
        self, tenant: str, request: ScoreRequest, parts: AsyncIterable[Sequence[RecordedOutput]]
    ) -> Task:
        # Whether a repeated request id carries the same outputs shows only once they are all in.
        await self._admit(tenant, request, digest=None)
        signature = self._planner.scoring.signature(request.metrics, "")
        spec = Spec(
            "score",
            signature,
            self._planner.default_concurrency,
            request.name,
            tags=request.tags,
            commit=request.commit,
        )
        task = self._new_task(tenant, spec, request.request_id, "")
        intake, survey, content = (
            OutputIntake(self._planner.limits),
            Survey(request.refusals),
            hashlib.sha256(),
        )

        def checked(part: Sequence[RecordedOutput]) -> list[PairResult]:
            pairs = []
            for at, row in enumerate(part, survey.pairs):
                pairs.append(intake.add(PairResult(at, row.question, row.output, repeat=row.repeat)))
                content.update(json.encode((row.question, row.output), order="deterministic"))
            survey.add(pairs)
            return pairs

        async with self._draft(task):
            await self._stage(task, (await asyncio.to_thread(checked, part) async for part in parts))
            if not survey.pairs:
                raise InvalidInput("There are no outputs to score.")
            names = survey.metrics(request.metrics)
            signature = self._planner.scoring.signature(names, intake.truth_hash, request.refusals)
            required = survey.required(self._planner.scoring.metrics, request.metrics)
            task.spec = replace(
                spec, signature=signature, required=required, repeats=survey.repeats, clusters=survey.clusters
            )
            task.total, task.request_digest = (
                survey.pairs,
                digest_of(identity_of(request), content.hexdigest()),
            )
            return await self._create(task)

    async def rescore(self, source: Task, request: RescoreRequest) -> Task:
        digest = digest_of(identity_of(request), source.id)
        if earlier := await self._admit(source.tenant, request, digest):
            return earlier
        if not source.ended or not source.totals.with_output:
            state = "has no outputs" if source.ended else "has not ended"
            raise Conflict(
                f"Task {source.id} {state}, so it cannot be rescored. Let it finish, or resume it."
            )
        present = self._planner.scoring.signature(request.metrics, "")
        outputs, was = Outputs(self._store.pairs, source), source.spec.signature
        spec, asked, truth = await self._rescoring(source, request, outputs)
        task = self._new_task(source.tenant, spec, request.request_id, digest)
        survey = Survey(refusals := (*was.refusals, *request.refusals))
        is_current = was.rules == present.rules and not (
            request.refusals or was.judges.keys() & set(DECLINING)
        )

        def surveyed(page: list[PairResult]) -> list[PairResult]:
            survey.add(page)
            return page

        async with self._draft(task):
            pages = outputs.pages(is_current)
            await self._stage(task, (await asyncio.to_thread(surveyed, page) async for page in pages))
            corpus = (
                await self._planner.library.corpus_hash(source.tenant, was)
                if request.dataset_id
                else was.corpus
            )
            signature = self._planner.scoring.signature(survey.metrics(asked), truth, refusals, corpus)
            task.spec = replace(
                spec,
                signature=signature,
                required=survey.required(self._planner.scoring.metrics, request.metrics),
                clusters=survey.clusters,
                omissions=outputs.omissions,
            )
            task.total = source.total - outputs.dropped
            return await self._create(task)

    async def _rescoring(
        self, source: Task, request: RescoreRequest, outputs: Outputs
    ) -> tuple[Spec, Sequence[str], str]:
        """The spec of a rescore but for its signature, the metrics asked for, and the hash of its dataset."""
        library, was = self._planner.library, source.spec.signature
        spec = replace(
            source.spec,
            kind="rescore",
            name=request.name or source.spec.name,
            source_task_id=source.id,
            stored_dataset_id="",
            tags=tuple(dict.fromkeys((*source.spec.tags, *request.tags))),
            labelled_at=source.labelled_at,
        )
        if not request.dataset_id:
            return spec, request.metrics, was.dataset
        dataset = await library.get(source.tenant, request.dataset_id)
        await library.keep(source.tenant, request.dataset_id)
        await outputs.correct(library, dataset)
        spec = replace(spec, dataset_id=request.dataset_id, dataset_name=dataset.name, labelled_at=None)
        return spec, request.metrics or as_asked(was.metrics), dataset.hash

    async def restore(self, tenant: str, name: str, export: "Export") -> Task:
        """Stores an export as a task that has ended, with the scores that it has."""
        check_label("name", name)
        spec = Spec("import", export.signature, 0, name, source_task_id=export.task_id)
        task, intake, survey = (
            self._new_task(tenant, spec, "", ""),
            OutputIntake(self._planner.limits),
            Survey(()),
        )
        task.total = export.total
        async with self._draft(task):
            async for page in pages_from(map(intake.add, export.pairs), 1000):
                await asyncio.to_thread(survey.add, page)
                await self._store.pairs.restore(task, page)
            task.spec = replace(spec, repeats=survey.repeats, clusters=survey.clusters)
            task.status, task.finished_at = export.status, now()
            task.latency = await self._store.pairs.latency(task.id)
            if survey.clusters:
                task.intervals, task.repeat_summary = await summarise_clusters(self._store.pairs, task)
            return await self._create(task)

    async def check_room(self, tenant: str, tasks: int = 1) -> None:
        if self._scheduler.draining:
            raise shutting_down()
        entries = await self._store.tasks.unfinished()
        queued = sum(entry.tenant == tenant and entry.status is Status.PENDING for entry in entries)
        self._planner.limits.check(
            "queued_tasks", queued + tasks, "With this request, the length of your queue"
        )

    async def _admit(self, tenant: str, request: _AnyRequest, digest: str | None) -> Task | None:
        """Returns the task that this request already made, if it was sent before."""
        _check_labels(request)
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

    async def _stage(self, draft: Task, pages: AsyncIterable[Sequence[PairResult]]) -> None:
        """A page is written while the next is made ready."""
        await for_each(pages, lambda page: self._store.pairs.stage(draft.id, page), bound=2)

    async def _create(self, task: Task, wake: bool = True) -> Task:
        stored = await self._store.tasks.create(task)
        _check_same_request(stored, task.request_digest)
        log.info("task accepted", extra={"task_id": stored.id, "tenant": stored.tenant})
        if wake:
            self._scheduler.wake()
        return stored


def _check_labels(request: _AnyRequest) -> None:
    for field in ("name", "request_id", "commit"):
        check_label(field, getattr(request, field, ""))
    check_labels("tags", request.tags)
    check_labels("refusals", request.refusals)


def identity_of(request: _AnyRequest) -> Raw:
    """What a repeated request must share with the first. Its commit may have moved on.

    Digests are stored, so fields that the first release lacked count only where they are set.
    """
    optional = _COUNT_ONLY_IF_SET | ({"dataset_id"} if isinstance(request, RescoreRequest) else set())
    fields = {
        name: value
        for name, value in asdict(request).items()
        if name != "commit" and (value or name not in optional)
    }
    return Raw(json.encode(fields))


def digest_of(*parts: object) -> str:
    return hashlib.sha256(json.encode(parts, order="deterministic")).hexdigest()


def _check_same_request(earlier: Task, digest: str) -> None:
    if earlier.request_digest != digest:
        raise Conflict(
            f"request_id {earlier.request_id!r} started task {earlier.id} with a different request. "
            "Use a new id.",
            Reason.REQUEST_ID_REUSED,
        )
