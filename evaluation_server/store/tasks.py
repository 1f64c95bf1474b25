"""Task rows, and the state events that their changes make."""

from collections.abc import Callable
from typing import Any

from msgspec import json
from msgspec.structs import replace
from sqlalchemy import Connection, bindparam, delete, insert, select, update

from evaluation_server.domain.errors import task_not_found
from evaluation_server.domain.store import Cursor, QueueEntry
from evaluation_server.domain.task import UNFINISHED, EventKind, Status, Task
from evaluation_server.store.database import Repository, newest_first, reads, upsert, writes
from evaluation_server.store.schema import context_texts, pairs, state_events, tasks, verdicts

IS_UNFINISHED = tasks.c.visible.is_(True) & tasks.c.status.in_([status.value for status in UNFINISHED])

_decode = json.Decoder(Task).decode
_GET = select(tasks.c.body).where(tasks.c.id == bindparam("task_id"), tasks.c.visible)
_LOCK = _GET.with_for_update()
_SAVE = update(tasks).where(tasks.c.id == bindparam("task_id"))


def lock_task(db: Connection, task_id: str) -> Task:
    """Event numbers come from this row, so its lock makes them commit in order."""
    body = db.scalar(_LOCK, {"task_id": task_id})
    if body is None:
        raise task_not_found(task_id)
    return _decode(body)


def save_task(db: Connection, task: Task) -> None:
    db.execute(_SAVE, {"task_id": task.id, **_changing_columns(task)})


def _changing_columns(task: Task) -> dict[str, Any]:
    return {
        "status": task.status.value,
        "owner": task.owner,
        "cancel_requested": task.cancel_requested,
        "body": json.encode(task),
    }


def _row(task: Task) -> dict[str, Any]:
    return {
        "id": task.id,
        "tenant": task.tenant,
        "ingestion_key": task.ingestion_key,
        "dataset_id": task.spec.stored_dataset_id,
        "created_at": task.created_at,
        **_changing_columns(task),
    }


def _add_state_event(db: Connection, task: Task) -> None:
    task.sequence += 1
    event = json.encode(task.event(EventKind.STATE))
    db.execute(insert(state_events), {"task_id": task.id, "sequence": task.sequence, "body": event})


def _by_request_id(db: Connection, tenant: str, request_id: str) -> Task | None:
    body = db.scalar(select(tasks.c.body).where(tasks.c.tenant == tenant, tasks.c.request_id == request_id))
    return _decode(body) if body else None


class TaskTable(Repository):
    @writes
    def create(self, db: Connection, task: Task) -> Task:
        self.database.quota.check(db, task.tenant)
        drafted = db.scalar(delete(tasks).where(tasks.c.id == task.id).returning(tasks.c.bytes))
        task = replace(task)
        _add_state_event(db, task)
        row = {**_row(task), "bytes": drafted or 0, "visible": True, "request_id": task.request_id or None}
        if db.scalar(upsert(db.dialect, tasks).values(row).on_conflict_do_nothing().returning(tasks.c.id)):
            return task
        earlier = _by_request_id(db, task.tenant, task.request_id)
        db.rollback()
        if earlier is None:
            raise task_not_found(task.id)
        return earlier

    @writes
    def create_draft(self, db: Connection, task: Task) -> None:
        db.execute(insert(tasks), {**_row(task), "visible": False, "owner": self.database.process})

    @reads
    def get(self, db: Connection, task_id: str) -> Task | None:
        body = db.scalar(_GET, {"task_id": task_id})
        return _decode(body) if body else None

    @reads
    def by_request_id(self, db: Connection, tenant: str, request_id: str) -> Task | None:
        return _by_request_id(db, tenant, request_id)

    @reads
    def page(self, db: Connection, tenant: str, after: Cursor | None, size: int) -> list[Task]:
        query = newest_first(tasks, tenant, after, size).where(tasks.c.visible)
        return [_decode(body) for body in db.scalars(query)]

    @reads
    def unfinished(self, db: Connection) -> list[QueueEntry]:
        query = (
            select(*tasks.c[QueueEntry.__struct_fields__]).where(IS_UNFINISHED).order_by(tasks.c.created_at)
        )
        return [
            QueueEntry(**{**row, "status": Status(row["status"])}) for row in db.execute(query).mappings()
        ]

    @reads
    def abandoned(self, db: Connection) -> dict[str, str]:
        hidden = select(tasks.c.id, tasks.c.owner).where(tasks.c.visible.is_(False))
        return {row.id: row.owner for row in db.execute(hidden)}

    @writes
    def update(self, db: Connection, task_id: str, change: Callable[[Task], None]) -> Task:
        task = lock_task(db, task_id)
        before = task.progress()
        change(task)
        if task.progress() != before:
            _add_state_event(db, task)
        save_task(db, task)
        return task

    async def delete(self, task_id: str, check: Callable[[Task], None]) -> None:
        tenant = await self._hide(task_id, check)
        await self.database.delete_gradually(
            verdicts, (verdicts.c.task_id == "") & (verdicts.c.tenant == tenant)
        )
        await self.discard(task_id)

    async def discard(self, task_id: str) -> None:
        if await self.get(task_id) is None:
            for table in (pairs, context_texts, state_events, verdicts):
                await self.database.delete_gradually(table, table.c.task_id == task_id)
            await self.database.delete_gradually(tasks, tasks.c.id == task_id)
            await self.database.empty_log()

    @writes
    def _hide(self, db: Connection, task_id: str, check: Callable[[Task], None]) -> str:
        check(task := lock_task(db, task_id))
        db.execute(
            _SAVE, {"task_id": task_id, "visible": False, "request_id": None, "owner": self.database.process}
        )
        return task.tenant
