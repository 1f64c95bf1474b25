"""The life of a temporary knowledge base: recorded, created, filled, condemned, deleted."""

import logging
import time
import uuid
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from datetime import timedelta

from evaluation_server.domain.backend import Backend, Backends
from evaluation_server.domain.dataset import Passage
from evaluation_server.domain.errors import BackendError, RagmeterError
from evaluation_server.domain.pair import Usage
from evaluation_server.domain.store import KnowledgeBaseRecord, Store
from evaluation_server.domain.task import Task, now
from evaluation_server.run.stats import Stats
from evaluation_server.support.concurrency import uninterrupted

log = logging.getLogger(__name__)

_PROGRESS_SECONDS = 0.5
# A create whose reply never came may still take effect for a while.
_LATE_CREATE = timedelta(minutes=10)


class TemporaryKnowledge:
    def __init__(self, store: Store, backends: Backends, stats: Stats) -> None:
        self._store = store
        self._records = store.knowledge_bases
        self._backends = backends
        self._stats = stats

    async def provide(self, task: Task) -> str:
        """The id of a searchable knowledge base with the task's whole corpus, built unless one is left."""
        backend = await self._backends.get(task.tenant, task.spec.backend)
        for record in await self._records.usable(task.ingestion_key):
            if record.state == "ready" and await backend.index_settings(task.tenant, record.id) is not None:
                await self._report(task, task.passages)
                return record.id
            await self._records.note(record.id, condemned=True)
            await self.delete(record)
        return await self._build(task, backend)

    async def release(self, task: Task) -> None:
        """Deletes what the task used, unless another unfinished task shares it."""
        for record in await self._records.find([task.ingestion_key]):
            if record.condemned or await self._records.condemn_unless_needed(
                record.id, [(task.id, task.owner)]
            ):
                await self.delete(record)

    async def release_without_store(self, task: Task) -> None:
        """For when the store takes no writes. Its record stays, so it must go whole or not at all."""
        with suppress(RagmeterError):
            backend = await self._backends.get(task.tenant, task.spec.backend)
            for record in await self._records.find([task.id]):
                await backend.delete_knowledge_base(task.tenant, record.id)

    async def delete(self, record: KnowledgeBaseRecord) -> None:
        """Deletes a condemned knowledge base. A failure stays on its record."""
        try:
            existed = await self._delete_in_backend(record)
        except RagmeterError as error:
            self._stats.failed_deletes += 1
            log.warning(
                "knowledge base not deleted", extra={"knowledge_base_id": record.id, "error": str(error)}
            )
            await self._records.note(
                record.id, error=f"Knowledge base {record.id} is not deleted yet. {error}"
            )
            return
        if existed or record.state != "requested" or now() - record.recorded_at > _LATE_CREATE:
            await self._records.forget(record.id)
        elif record.error:
            await self._records.note(record.id, error="")

    async def _delete_in_backend(self, record: KnowledgeBaseRecord) -> bool:
        backend = await self._backends.get(record.tenant, record.backend)
        # Its knowledge goes with the knowledge base, so only that delete has to work.
        with suppress(BackendError):
            await backend.delete_knowledge(record.tenant, record.id)
        existed = await backend.delete_knowledge_base(record.tenant, record.id)
        if not existed and backend.location != record.backend_location:
            raise BackendError(
                f"It is in {record.backend_location}, and {record.backend!r} now names another system."
            )
        return existed

    async def _build(self, task: Task, backend: Backend) -> str:
        record = KnowledgeBaseRecord(
            id=str(uuid.uuid4()),
            tenant=task.tenant,
            backend=task.spec.backend,
            backend_location=backend.location,
            ingestion_key=task.ingestion_key,
            recorded_at=now(),
        )
        await self._report(task, 0)
        await self._records.record(record)
        # A cancel waits for the create, or the delete could get there first.
        spec = task.spec
        await uninterrupted(
            backend.create_knowledge_base(task.tenant, record.id, spec.index, spec.stored_dataset_id)
        )
        await self._records.note(record.id, state="created")
        ingestion = await backend.ingest(task.tenant, record.id, lambda: self._passages(task))
        if (searchable := ingestion.passage_count) != task.passages:
            raise BackendError(
                f"The backend indexed {searchable:,} of the {task.passages:,} passages it was sent."
            )
        await self._report(task, searchable, ingestion.usage)
        await self._records.note(record.id, state="ready")
        return record.id

    async def _passages(self, task: Task) -> AsyncIterator[Sequence[Passage]]:
        sent, reported_at = 0, time.monotonic()
        async for batch in self._store.datasets.corpus(task.tenant, task.spec.stored_dataset_id).batches():
            yield batch
            sent += len(batch)
            if sent == task.passages or time.monotonic() - reported_at > _PROGRESS_SECONDS:
                await self._report(task, sent)
                reported_at = time.monotonic()

    async def _report(self, task: Task, ingested: int, usage: Usage | None = None) -> None:
        def change(stored: Task) -> None:
            stored.check_held_by(task.owner)
            stored.phase, stored.ingested = "ingesting", ingested
            if usage and usage.is_sound:
                stored.ingestion_usage = (stored.ingestion_usage or Usage()) + usage

        await self._store.tasks.update(task.id, change)
