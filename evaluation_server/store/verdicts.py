"""Judges' verdicts, kept for each tenant so that none is paid for twice."""

from sqlalchemy import Connection, select

from evaluation_server.store.database import Repository, reads, upsert, writes
from evaluation_server.store.schema import verdicts


class VerdictTable(Repository):
    @reads
    def get(self, db: Connection, tenant: str, digest: str) -> bytes | None:
        body: bytes | None = db.scalar(
            select(verdicts.c.body).where(verdicts.c.tenant == tenant, verdicts.c.digest == digest)
        )
        return body

    @writes
    def put(self, db: Connection, tenant: str, digest: str, verdict: bytes, task_id: str = "") -> None:
        db.execute(
            upsert(db.dialect, verdicts)
            .values(tenant=tenant, digest=digest, body=verdict, task_id=task_id)
            .on_conflict_do_nothing()
        )
