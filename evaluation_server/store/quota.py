"""Counts the bytes of each task and dataset, and holds a tenant's total to its quota."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Column, Connection, func, select, update

from evaluation_server.domain.errors import LimitExceeded
from evaluation_server.store.schema import corrections, datasets, tasks

# Adding up a tenant's rows at every commit would cost more than the commit.
_CHECK_EVERY_BYTES = 2**20


@dataclass(frozen=True)
class Quota:
    tenant_bytes: int

    def charge(self, db: Connection, key: Column[Any], value: object, size: int) -> None:
        """Adds `size` to the task or dataset whose `key` is `value`."""
        table = key.table
        grown = update(table).where(key == value).values(bytes=table.c.bytes + size)
        step = max(1, min(_CHECK_EVERY_BYTES, self.tenant_bytes // 100))
        for tenant, total in db.execute(grown.returning(table.c.tenant, table.c.bytes)).all():
            if size > 0 and (total == size or total // step != (total - size) // step):
                self.check(db, tenant)

    def check(self, db: Connection, tenant: str) -> None:
        sums = (select(func.sum(one.c.bytes)).where(one.c.tenant == tenant) for one in (tasks, datasets))
        corrected = select(func.sum(func.length(corrections.c.body))).where(corrections.c.tenant == tenant)
        if (stored := sum(int(db.scalar(query) or 0) for query in (*sums, corrected))) > self.tenant_bytes:
            raise LimitExceeded(
                f"Your tasks and datasets would take {stored:,} bytes, over the limit of "
                f"{self.tenant_bytes:,}. Delete some. "
                "The server's operator can raise limits.tenant_bytes."
            )
