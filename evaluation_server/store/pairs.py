"""Per-pair results, which are also the events that watchers read."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, exists, func, select

from evaluation_server.domain.pair import ChunkKeys, PairResult
from evaluation_server.domain.store import BULK_BYTES, PAGE_BYTES
from evaluation_server.domain.task import Event, Latency, Task, nearest_rank
from evaluation_server.store.context_texts import ContextTexts
from evaluation_server.store.database import Database, Repository, reads, writes
from evaluation_server.store.datasets import dataset_key, decode_question
from evaluation_server.store.events import add_results, read_events, unchain
from evaluation_server.store.pair_rows import (
    BYTES_PER_CHARACTER,
    PairRows,
    context_keys,
    decode_pair,
    first_pairs,
)
from evaluation_server.store.schema import pairs, questions, tasks
from evaluation_server.store.tasks import lock_task, save_task

_ROWS, _BULK_ROWS = 500, 2500

# An expression, so that a query by position is never planned on the index of sequences.
_SEQUENCE = func.coalesce(pairs.c.sequence, 0)
_SCORED = _SEQUENCE > 0
_STORED = select(pairs.c.position, pairs.c.sequence, pairs.c.failed, pairs.c.body, pairs.c.event).where(
    pairs.c.task_id == bindparam("task_id"),
    pairs.c.position.in_(bindparam("positions", expanding=True)),
    _SCORED,
)


class PairTable(Repository):
    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._texts = ContextTexts()

    @writes
    def stage(self, db: Connection, task_id: str, staged: Sequence[PairResult]) -> None:
        rows = PairRows(task_id, self._texts)
        if db.scalar(select(tasks.c.visible).where(tasks.c.id == task_id).with_for_update()) is False:
            for pair in staged:
                rows.add(pair)
            rows.write(db, self.database)
            return
        task = lock_task(db, task_id)
        stored = self._stored(db, task_id, staged)
        for pair in staged:
            if (earlier := stored.get(pair.position)) is None:
                rows.add(pair)
            elif _is_retried(earlier, task):
                _replace(task, earlier, pair, rows)
                save_task(db, task)
        rows.write(db, self.database)

    @writes
    def commit(self, db: Connection, task_id: str, owner: str, results: Sequence[PairResult]) -> None:
        (task := lock_task(db, task_id)).check_held_by(owner)
        stored, rows = self._stored(db, task_id, results), PairRows(task_id, self._texts)
        add_results(task, [pair for pair in results if pair.position not in stored], rows)
        for pair in results:
            if (earlier := stored.get(pair.position)) and _is_retried(earlier, task):
                task.totals.remove([decode_pair(earlier.body)])
                add_results(task, [pair], rows)
        rows.write(db, self.database)
        save_task(db, task)

    async def restore(self, task: Task, results: Sequence[PairResult]) -> None:
        rows = PairRows(task.id, self._texts)
        await asyncio.to_thread(add_results, task, results, rows)
        await self.database.write(lambda db: rows.write(db, self.database))

    @writes
    def amend(self, db: Connection, task_id: str, owner: str, results: Sequence[PairResult]) -> None:
        (task := lock_task(db, task_id)).check_held_by(owner)
        stored, rows = self._stored(db, task_id, results), PairRows(task_id, self._texts)
        for pair in results:
            _replace(task, stored[pair.position], pair, rows)
        rows.write(db, self.database)
        save_task(db, task)

    @reads
    def page(self, db: Connection, task_id: str, start: int, size: int, contexts: bool) -> list[PairResult]:
        rest = (pairs.c.position >= start) & _SCORED
        return list(first_pairs(db, task_id, rest, size, PAGE_BYTES, self._texts if contexts else None))

    @reads
    def bulk_page(self, db: Connection, task_id: str, start: int, contexts: bool) -> Sequence[PairResult]:
        rest = (pairs.c.position >= start) & _SCORED
        return first_pairs(db, task_id, rest, _BULK_ROWS, BULK_BYTES, self._texts if contexts else None)

    @reads
    def context_digests(self, db: Connection, task_id: str, positions: range) -> Mapping[int, ChunkKeys]:
        return context_keys(db, (pairs.c.task_id == task_id) & _among(pairs.c.position, positions))

    @reads
    def context_texts(self, db: Connection, task_id: str, digests: set[str]) -> dict[str, str]:
        texts = self._texts.read(db, task_id, digests)
        return {digest: texts[digest] for digest in sorted(digests) if digest in texts}

    @reads
    def unscored(self, db: Connection, task: Task, positions: range) -> list[PairResult]:
        staged = self._whole(db, task, positions, ~_SCORED)
        if task.spec.kind != "run" or task.spec.staged:
            return staged
        if staged:
            positions = range(positions.start, staged[0].position)
        query = (
            select(questions.c.position, questions.c.body)
            .where(
                questions.c.dataset == dataset_key(db, task.tenant, task.spec.stored_dataset_id),
                _among(questions.c.position, positions),
                ~exists().where(pairs.c.task_id == task.id, pairs.c.position == questions.c.position),
            )
            .order_by(questions.c.position)
            .limit(_ROWS)
        )
        unasked = [PairResult(position, decode_question(body)) for position, body in db.execute(query)]
        # A page has no gaps, since the next one starts after its last pair.
        return unasked or [pair for at, pair in enumerate(staged) if pair.position == staged[0].position + at]

    @reads
    def to_retry(self, db: Connection, task: Task, positions: range) -> list[PairResult]:
        return self._whole(db, task, positions, pairs.c.failed & _SEQUENCE.between(1, task.retry_through))

    @reads
    def events(self, db: Connection, task_id: str, after: int, through: int) -> list[Event]:
        return read_events(db, task_id, after, through)

    @reads
    def latency(self, db: Connection, task_id: str) -> Latency | None:
        timed = (pairs.c.task_id == task_id) & pairs.c.latency_ms.is_not(None)
        count = db.execute(select(func.count()).where(timed)).scalar_one()
        if not count:
            return None
        ranks = [nearest_rank(percent, count) for percent in (50, 95, 99)]
        rank = func.row_number().over(order_by=pairs.c.latency_ms).label("rank")
        ranked = select(rank, pairs.c.latency_ms).where(timed).subquery()
        found = {
            row.rank: row.latency_ms for row in db.execute(select(ranked).where(ranked.c.rank.in_(ranks)))
        }
        return Latency(*(found[rank] for rank in ranks))

    @reads
    def retrieved_characters(self, db: Connection, task_id: str) -> int | None:
        sound = (pairs.c.task_id == task_id) & _SCORED & ~pairs.c.failed
        mean = db.scalar(select(func.avg(pairs.c.context_bytes)).where(sound))
        return round(mean / BYTES_PER_CHARACTER) if mean else None

    @reads
    def first_failure(self, db: Connection, task_id: str) -> PairResult | None:
        return next(iter(first_pairs(db, task_id, pairs.c.failed & _SCORED, 1, 0, None)), None)

    def _stored(self, db: Connection, task_id: str, given: Sequence[PairResult]) -> dict[int, Any]:
        """The results that stand where these pairs would go, ready to be replaced."""
        chosen = {"task_id": task_id, "positions": [pair.position for pair in given]}
        rows = db.execute(_STORED, chosen).all()
        if rows:
            added = unchain(db, task_id, [row.sequence for row in rows])
            self.database.note_growth(db, tasks.c.id, task_id, added)
            rows = db.execute(_STORED, chosen).all()
        return {row.position: row for row in rows}

    def _whole(
        self, db: Connection, task: Task, positions: range, condition: ColumnElement[bool]
    ) -> list[PairResult]:
        chosen = _among(pairs.c.position, positions) & condition
        return list(first_pairs(db, task.id, chosen, _ROWS, BULK_BYTES, self._texts))


def _is_retried(row: Any, task: Task) -> bool:
    return bool(row.failed and row.sequence <= task.retry_through)


def _replace(task: Task, earlier: Any, pair: PairResult, rows: PairRows) -> None:
    """Without a new event."""
    task.totals.remove([decode_pair(earlier.body)])
    task.totals.add([pair])
    rows.add(pair, earlier.sequence, earlier.event)


def _among(position: ColumnElement[int], positions: range) -> ColumnElement[bool]:
    return (position >= positions.start) & (position < positions.stop)
