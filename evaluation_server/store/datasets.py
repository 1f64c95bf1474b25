"""Stored datasets. They live in the database, so whoever shares it can read them."""

from collections.abc import AsyncIterator, Sequence
from typing import Any

from msgspec import json
from sqlalchemy import Connection, insert, select, update
from sqlalchemy.exc import IntegrityError

from evaluation_server.domain.dataset import DatasetInfo, Passage, Question
from evaluation_server.domain.errors import Conflict, Reason, dataset_not_found
from evaluation_server.domain.store import Cursor
from evaluation_server.store.database import (
    Database,
    Repository,
    first_page,
    insert_rows,
    newest_first,
    reads,
    writes,
)
from evaluation_server.store.schema import datasets, passages, questions, tasks
from evaluation_server.store.tasks import IS_UNFINISHED

_ROWS_PER_BATCH = 2000

decode_question = json.Decoder(Question).decode
_decode = json.Decoder(DatasetInfo).decode


def dataset_key(db: Connection, tenant: str, dataset_id: str) -> int:
    key: int | None = db.scalar(
        select(datasets.c.key).where(datasets.c.tenant == tenant, datasets.c.id == dataset_id)
    )
    if key is None:
        raise dataset_not_found(dataset_id)
    return key


class DatasetTable(Repository):
    @writes
    def begin(self, db: Connection, tenant: str) -> int:
        opening = insert(datasets).values(tenant=tenant, owner=self.database.process)
        return int(db.execute(opening.returning(datasets.c.key)).scalar_one())

    @writes
    def add_passages(self, db: Connection, upload: int, start: int, batch: Sequence[Passage]) -> None:
        rows = [
            {"dataset": upload, "position": position, "id": passage.id, "text": passage.text.encode()}
            for position, passage in enumerate(batch, start)
        ]
        with self.database.scattered_writes(db):
            insert_rows(db, passages, rows)
        self._note_growth(db, upload, rows, "id", "text")

    @writes
    def add_questions(self, db: Connection, upload: int, start: int, batch: Sequence[Question]) -> None:
        rows = [
            {"dataset": upload, "position": position, "body": json.encode(question)}
            for position, question in enumerate(batch, start)
        ]
        insert_rows(db, questions, rows)
        self._note_growth(db, upload, rows, "body")

    def _note_growth(self, db: Connection, upload: int, rows: Sequence[Any], *columns: str) -> None:
        size = sum(len(row[column]) for row in rows for column in columns)
        self.database.note_growth(db, datasets.c.key, upload, size)

    @writes
    def seal(self, db: Connection, upload: int, info: DatasetInfo) -> bool:
        row = {"id": info.id, "created_at": info.created_at, "body": json.encode(info)}
        # The owner changes when another process takes the upload for abandoned and starts to discard it.
        mine = (datasets.c.key == upload) & (datasets.c.owner == self.database.process)
        try:
            return bool(db.execute(update(datasets).where(mine).values(row)).rowcount)
        except IntegrityError:
            db.rollback()
            return False

    async def discard(self, upload: int) -> None:
        unsealed = (datasets.c.key == upload) & datasets.c.id.is_(None)
        claim = update(datasets).where(unsealed).values(owner=self.database.process)
        if await self.database.write(lambda db: db.execute(claim).rowcount):
            for table in (passages, questions):
                await self.database.delete_gradually(table, table.c.dataset == upload)
            await self.database.delete_gradually(datasets, unsealed)
            await self.database.empty_log()

    @reads
    def abandoned(self, db: Connection) -> dict[int, str]:
        unsealed = select(datasets.c.key, datasets.c.owner).where(datasets.c.id.is_(None))
        return {row.key: row.owner for row in db.execute(unsealed)}

    @reads
    def get(self, db: Connection, tenant: str, dataset_id: str) -> DatasetInfo | None:
        body = db.scalar(
            select(datasets.c.body).where(datasets.c.tenant == tenant, datasets.c.id == dataset_id)
        )
        return _decode(body) if body else None

    @reads
    def page(self, db: Connection, tenant: str, after: Cursor | None, size: int) -> list[DatasetInfo]:
        query = newest_first(datasets, tenant, after, size).where(datasets.c.id.is_not(None))
        return [_decode(body) for body in db.scalars(query)]

    @reads
    def questions(self, db: Connection, tenant: str, dataset_id: str, start: int) -> list[Question]:
        rest = (questions.c.dataset == dataset_key(db, tenant, dataset_id)) & (questions.c.position >= start)
        query = select(questions.c.body).where(rest).order_by(questions.c.position).limit(_ROWS_PER_BATCH)
        return [decode_question(row.body) for row in first_page(db, query, lambda row: len(row.body))]

    async def delete(self, tenant: str, dataset_id: str) -> None:
        await self.discard(await self._unseal(tenant, dataset_id))

    @writes
    def _unseal(self, db: Connection, tenant: str, dataset_id: str) -> int:
        key = dataset_key(db, tenant, dataset_id)
        users = select(tasks.c.id).where(
            tasks.c.tenant == tenant, tasks.c.dataset_id == dataset_id, IS_UNFINISHED
        )
        if task_id := db.scalar(users.limit(1)):
            raise Conflict(
                f"Dataset {dataset_id} is needed by the unfinished task {task_id}. Wait for it or cancel it.",
                Reason.DATASET_IN_USE,
            )
        db.execute(update(datasets).where(datasets.c.key == key).values(id=None, owner=self.database.process))
        return key

    def corpus(self, tenant: str, dataset_id: str) -> "StoredCorpus":
        return StoredCorpus(self.database, tenant, dataset_id)


class StoredCorpus(Repository):
    def __init__(self, database: Database, tenant: str, dataset_id: str) -> None:
        super().__init__(database)
        self._name = (tenant, dataset_id)

    async def batches(self) -> AsyncIterator[Sequence[Passage]]:
        start = 0
        while batch := await self._batch(start):
            start += len(batch)
            yield batch

    @reads
    def _batch(self, db: Connection, start: int) -> list[Passage]:
        rest = (passages.c.dataset == dataset_key(db, *self._name)) & (passages.c.position >= start)
        query = select(passages.c.id, passages.c.text).where(rest).order_by(passages.c.position)
        rows = first_page(db, query.limit(_ROWS_PER_BATCH), lambda row: len(row.text) + len(row.id))
        return [Passage(passage_id, text.decode()) for passage_id, text in rows]

    @reads
    def texts(self, db: Connection, passage_ids: Sequence[str]) -> dict[str, str]:
        # PostgreSQL refuses the very question, and no stored id holds that character.
        passage_ids = [passage_id for passage_id in passage_ids if "\0" not in passage_id]
        chosen = (passages.c.dataset == dataset_key(db, *self._name)) & passages.c.id.in_(passage_ids)
        rows = db.execute(select(passages.c.id, passages.c.text).where(chosen))
        return {passage_id: text.decode() for passage_id, text in rows}
