"""Removes what failed deletes and dead processes left behind."""

import asyncio
import logging
import time

from evaluation_server.domain.errors import RagmeterError
from evaluation_server.domain.store import KnowledgeBaseRecord
from evaluation_server.run.steps import Steps

log = logging.getLogger(__name__)

_ROUND_SECONDS = 2.0
_LONGEST_PAUSE_SECONDS = 300.0


class Janitor:
    def __init__(self, steps: Steps) -> None:
        self._steps = steps
        self._store = steps.store
        # Knowledge base id to the time of its first and of its latest attempt.
        self._attempts: dict[str, tuple[float, float]] = {}
        self._round: asyncio.Task[None] | None = None

    async def run(self) -> None:
        while True:
            self._round = asyncio.create_task(self._sweep())
            await asyncio.shield(self._round)
            await asyncio.sleep(_ROUND_SECONDS)

    async def finish_round(self, seconds: float) -> None:
        if self._round:
            await asyncio.wait([self._round], timeout=seconds)
            self._round.cancel()
            await asyncio.wait([self._round])

    async def _sweep(self) -> None:
        try:
            await self._sweep_knowledge_bases()
            await self._sweep_store()
        except RagmeterError as error:
            log.warning("clean-up failed", extra={"error": str(error)})

    async def _sweep_knowledge_bases(self) -> None:
        records = await self._store.knowledge_bases.find()
        needed, interrupted = set(), []
        for entry in await self._store.tasks.unfinished():
            if await self._store.presence.alive(entry.owner):
                needed.add(entry.ingestion_key)
            else:
                interrupted.append((entry.id, entry.owner))
        self._attempts = {
            record.id: self._attempts[record.id] for record in records if record.id in self._attempts
        }
        unwanted = [record for record in records if record.condemned or record.ingestion_key not in needed]
        await asyncio.gather(
            *(self._delete(record, interrupted) for record in unwanted if self._is_due(record))
        )

    def _is_due(self, record: KnowledgeBaseRecord) -> bool:
        """The pause between attempts grows with the time that they have been failing."""
        moment = time.monotonic()
        first, latest = self._attempts.get(record.id, (moment, moment))
        if moment - latest < min(_LONGEST_PAUSE_SECONDS, (latest - first) / 4):
            return False
        self._attempts[record.id] = (first, moment)
        return True

    async def _delete(self, record: KnowledgeBaseRecord, interrupted: list[tuple[str, str]]) -> None:
        try:
            await self._steps.backends.get(record.tenant, record.backend)
        except RagmeterError:
            # It is left to a process that is configured for that backend.
            return
        if record.condemned or await self._store.knowledge_bases.condemn_unless_needed(
            record.id, interrupted
        ):
            await self._steps.knowledge.delete(record)

    async def _sweep_store(self) -> None:
        for task_id, owner in (await self._store.tasks.abandoned()).items():
            if not await self._store.presence.alive(owner):
                await self._store.tasks.discard(task_id)
        for upload, owner in (await self._store.datasets.abandoned()).items():
            if not await self._store.presence.alive(owner):
                await self._store.datasets.discard(upload)
