"""The record of temporary knowledge bases. It outlives their tasks, until each is really deleted."""

from collections.abc import Sequence

from msgspec import json
from msgspec.structs import replace
from sqlalchemy import Connection, delete, insert, select, update

from evaluation_server.domain.store import KnowledgeBaseRecord
from evaluation_server.store.database import Repository, reads, writes
from evaluation_server.store.schema import knowledge_bases, tasks
from evaluation_server.store.tasks import IS_UNFINISHED

_decode = json.Decoder(KnowledgeBaseRecord).decode
_BODIES = select(knowledge_bases.c.body)


def _lock(db: Connection, knowledge_base_id: str) -> KnowledgeBaseRecord | None:
    body = db.scalar(_BODIES.where(knowledge_bases.c.id == knowledge_base_id).with_for_update())
    return _decode(body) if body else None


def _save(db: Connection, record: KnowledgeBaseRecord) -> None:
    db.execute(
        update(knowledge_bases).where(knowledge_bases.c.id == record.id).values(body=json.encode(record))
    )


class KnowledgeBaseTable(Repository):
    @writes
    def record(self, db: Connection, record: KnowledgeBaseRecord) -> None:
        row = {"id": record.id, "ingestion_key": record.ingestion_key, "body": json.encode(record)}
        db.execute(insert(knowledge_bases), row)

    @writes
    def note(self, db: Connection, knowledge_base_id: str, /, **changes: str | bool) -> None:
        if record := _lock(db, knowledge_base_id):
            _save(db, replace(record, **changes))

    @writes
    def forget(self, db: Connection, knowledge_base_id: str) -> None:
        db.execute(delete(knowledge_bases).where(knowledge_bases.c.id == knowledge_base_id))

    @reads
    def find(self, db: Connection, ingestion_keys: Sequence[str] | None = None) -> list[KnowledgeBaseRecord]:
        query = (
            _BODIES
            if ingestion_keys is None
            else _BODIES.where(knowledge_bases.c.ingestion_key.in_(ingestion_keys))
        )
        return [_decode(body) for body in db.scalars(query)]

    @writes
    def usable(self, db: Connection, ingestion_key: str) -> list[KnowledgeBaseRecord]:
        # The lock waits out a condemnation that was decided before the caller's task came to life.
        locked = db.scalars(_BODIES.where(knowledge_bases.c.ingestion_key == ingestion_key).with_for_update())
        return [record for record in map(_decode, locked) if not record.condemned]

    @writes
    def condemn_unless_needed(
        self, db: Connection, knowledge_base_id: str, ignoring: Sequence[tuple[str, str]]
    ) -> bool:
        record = _lock(db, knowledge_base_id)
        if record is None:
            return False
        users = select(tasks.c.id, tasks.c.owner).where(
            tasks.c.ingestion_key == record.ingestion_key, IS_UNFINISHED
        )
        if any(tuple(user) not in ignoring for user in db.execute(users).all()):
            return False
        _save(db, replace(record, condemned=True))
        return True
