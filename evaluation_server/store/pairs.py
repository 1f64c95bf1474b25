"""Per-pair results, which are also the events that watchers read."""

import asyncio
import math
from collections.abc import Sequence
from typing import Any

from msgspec import json
from msgspec.structs import replace
from sqlalchemy import ColumnElement, Connection, bindparam, exists, func, select

from evaluation_server.domain.pair import ChunkKeys, PairResult
from evaluation_server.domain.task import Event, EventKind, Latency, Task
from evaluation_server.store.database import Repository, first_page, reads, writes
from evaluation_server.store.datasets import dataset_key, decode_question
from evaluation_server.store.pair_rows import (
    BYTES_PER_CHARACTER,
    PairRows,
    decode_contexts,
    decode_pair,
    texts_of,
    with_contexts,
)
from evaluation_server.store.schema import pairs, questions, state_events, tasks
from evaluation_server.store.tasks import lock_task, save_task

_ROWS = 500
_EVENTS = 200

_decode_event = json.Decoder(Event).decode
# An expression, so that a query by position is never planned on the index of sequences.
_SEQUENCE = func.coalesce(pairs.c.sequence, 0)
_SCORED = _SEQUENCE > 0
_STORED = select(pairs.c.position, pairs.c.sequence, pairs.c.failed, pairs.c.body, pairs.c.event).where(
    pairs.c.task_id == bindparam("task_id"),
    pairs.c.position.in_(bindparam("positions", expanding=True)),
    _SCORED,
)


class PairTable(Repository):
    @writes
    def stage(self, db: Connection, task_id: str, staged: Sequence[PairResult]) -> None:
        rows = PairRows(task_id)
        if db.scalar(select(tasks.c.visible).where(tasks.c.id == task_id)) is False:
            for pair in staged:
                rows.add(pair)
        else:
            _stage_among_results(db, lock_task(db, task_id), staged, rows)
        rows.write(db, self.database)

    @writes
    def commit(self, db: Connection, task_id: str, owner: str, results: Sequence[PairResult]) -> None:
        task, stored, rows = _open_for_results(db, task_id, owner, results)
        for pair in results:
            if earlier := stored.get(pair.position):
                if not earlier.failed or earlier.sequence > task.retry_through:
                    continue
                task.totals.remove(decode_pair(earlier.body))
            _add_result(task, pair, rows)
        rows.write(db, self.database)
        save_task(db, task)

    async def restore(self, task: Task, results: Sequence[PairResult]) -> None:
        rows = PairRows(task.id)

        def add() -> None:
            for pair in results:
                _add_result(task, pair, rows)

        await asyncio.to_thread(add)
        await self.database.write(lambda db: rows.write(db, self.database))

    @writes
    def amend(self, db: Connection, task_id: str, owner: str, results: Sequence[PairResult]) -> None:
        task, stored, rows = _open_for_results(db, task_id, owner, results)
        for pair in results:
            earlier = stored[pair.position]
            task.totals.remove(decode_pair(earlier.body))
            task.totals.add(pair)
            rows.add(pair, earlier.sequence, earlier.event)
        rows.write(db, self.database)
        save_task(db, task)

    @reads
    def page(self, db: Connection, task_id: str, start: int, size: int, contexts: bool) -> list[PairResult]:
        return _first(db, task_id, (pairs.c.position >= start) & _SCORED, size, contexts)

    @reads
    def context_digests(self, db: Connection, task_id: str, positions: range) -> dict[int, ChunkKeys]:
        chosen = (pairs.c.task_id == task_id) & _among(pairs.c.position, positions)
        rows = db.execute(select(pairs.c.position, pairs.c.contexts).where(chosen))
        return {position: decode_contexts(contexts) for position, contexts in rows}

    @reads
    def context_texts(self, db: Connection, task_id: str, digests: set[str]) -> dict[str, str]:
        return texts_of(db, task_id, digests)

    @reads
    def unscored(self, db: Connection, task: Task, positions: range) -> list[PairResult]:
        if task.spec.kind != "run" or task.spec.staged:
            return _staged(db, task, positions)
        staged = _staged(db, task, positions)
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
        due = pairs.c.failed & _SEQUENCE.between(1, task.retry_through)
        return _first(db, task.id, _among(pairs.c.position, positions) & due)

    @reads
    def events(self, db: Connection, task_id: str, after: int, through: int) -> list[Event]:
        span = (pairs.c.task_id == task_id) & pairs.c.sequence.between(after + 1, through)
        query = select(pairs.c.event, pairs.c.body).where(span).order_by(pairs.c.sequence).limit(_EVENTS)
        rows = first_page(db, query, lambda row: len(row.body))
        events = [replace(_decode_event(event), pair=decode_pair(body)) for event, body in rows]
        if events:
            through = events[-1].sequence
        states = select(state_events.c.body).where(
            state_events.c.task_id == task_id, state_events.c.sequence.between(after + 1, through)
        )
        events += map(_decode_event, db.scalars(states))
        return sorted(events, key=lambda event: event.sequence)

    @reads
    def latency(self, db: Connection, task_id: str) -> Latency | None:
        timed = (pairs.c.task_id == task_id) & pairs.c.latency_ms.is_not(None)
        count = db.execute(select(func.count()).where(timed)).scalar_one()
        if not count:
            return None
        ranks = [math.ceil(count * percent / 100) for percent in (50, 95, 99)]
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
        return next(iter(_first(db, task_id, pairs.c.failed & _SCORED, size=1, contexts=False)), None)


def _add_result(task: Task, pair: PairResult, rows: PairRows) -> None:
    task.totals.add(pair)
    task.sequence += 1
    rows.add(pair, task.sequence, json.encode(task.event(EventKind.PAIR)))


def _open_for_results(
    db: Connection, task_id: str, owner: str, results: Sequence[PairResult]
) -> tuple[Task, dict[int, Any], PairRows]:
    task = lock_task(db, task_id)
    task.check_held_by(owner)
    stored = db.execute(_STORED, {"task_id": task_id, "positions": [pair.position for pair in results]})
    return task, {row.position: row for row in stored}, PairRows(task_id)


def _stage_among_results(db: Connection, task: Task, staged: Sequence[PairResult], rows: PairRows) -> None:
    """An output takes the place of a failure that is being retried, and of no other result."""
    found = db.execute(_STORED, {"task_id": task.id, "positions": [pair.position for pair in staged]})
    stored = {row.position: row for row in found}
    for pair in staged:
        if (earlier := stored.get(pair.position)) is None:
            rows.add(pair)
        elif earlier.failed and earlier.sequence <= task.retry_through:
            task.totals.remove(decode_pair(earlier.body))
            task.totals.add(pair)
            rows.add(pair, earlier.sequence, earlier.event)
            save_task(db, task)


def _staged(db: Connection, task: Task, positions: range) -> list[PairResult]:
    return _first(db, task.id, _among(pairs.c.position, positions) & ~_SCORED)


def _among(position: ColumnElement[int], positions: range) -> ColumnElement[bool]:
    return (position >= positions.start) & (position < positions.stop)


def _first(
    db: Connection, task_id: str, condition: ColumnElement[bool], size: int = _ROWS, contexts: bool = True
) -> list[PairResult]:
    chosen = (pairs.c.task_id == task_id) & condition
    columns = [pairs.c.body, *([pairs.c.contexts, pairs.c.context_bytes] if contexts else [])]
    query = select(*columns).where(chosen).order_by(pairs.c.position).limit(size)
    rows = first_page(db, query, lambda row: len(row.body) + (row.context_bytes if contexts else 0))
    return with_contexts(db, task_id, rows) if contexts else [decode_pair(row.body) for row in rows]
