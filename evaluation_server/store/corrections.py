"""Corrections to the ground truth, under the hash of the dataset that they correct."""

from collections.abc import Callable, Sequence

from msgspec import json
from msgspec.structs import replace
from sqlalchemy import ColumnElement, Connection, delete, select, update

from evaluation_server.domain.review import Correction
from evaluation_server.store.database import Repository, first_page, reads, upsert, writes
from evaluation_server.store.schema import corrections

_decode = json.Decoder(Correction).decode


def _of(tenant: str, dataset: str) -> ColumnElement[bool]:
    return (corrections.c.tenant == tenant) & (corrections.c.dataset == dataset)


class CorrectionTable(Repository):
    @writes
    def update(
        self,
        db: Connection,
        tenant: str,
        dataset: str,
        question_id: str,
        change: Callable[[Correction | None], Correction | None],
    ) -> Correction | None:
        # Writing the row locks it, even if it is new, so that two people's changes both count.
        row = upsert(db.dialect, corrections).values(
            tenant=tenant, dataset=dataset, question_id=question_id, body=b""
        )
        locking = row.on_conflict_do_update(
            index_elements=corrections.primary_key, set_={"body": corrections.c.body}
        )
        body = db.scalar(locking.returning(corrections.c.body))
        changed = change(_decode(body) if body else None)
        chosen = _of(tenant, dataset) & (corrections.c.question_id == question_id)
        if changed is None:
            db.execute(delete(corrections).where(chosen))
        else:
            db.execute(update(corrections).where(chosen).values(body=(encoded := json.encode(changed))))
            if len(encoded) > len(body or b""):
                self.database.quota.check(db, tenant)
        return changed

    @reads
    def page(self, db: Connection, tenant: str, dataset: str, after: str, size: int) -> list[Correction]:
        later = _of(tenant, dataset) & (corrections.c.question_id > after)
        query = select(corrections.c.body).where(later).order_by(corrections.c.question_id).limit(size)
        return [_decode(row.body) for row in first_page(db, query, lambda row: len(row.body))]

    @writes
    def note_applied(
        self, db: Connection, tenant: str, dataset: str, applied: Sequence[Correction], dataset_id: str
    ) -> None:
        for one in applied:
            chosen = (corrections.c.question_id == one.question.id) & (corrections.c.body == json.encode(one))
            body = json.encode(replace(one, dataset_id=dataset_id))
            db.execute(update(corrections).where(_of(tenant, dataset), chosen).values(body=body))

    async def forget(self, tenant: str, dataset: str) -> None:
        await self.database.delete_gradually(corrections, _of(tenant, dataset))
        await self.database.empty_log()
