"""Transactions, run off the event loop."""

import asyncio
import functools
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Concatenate, ParamSpec, TypeVar

from sqlalchemy import ColumnElement, Connection, Dialect, Engine, Select, Table, delete, select, tuple_
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import DBAPIError

from evaluation_server.domain.errors import StoreError
from evaluation_server.domain.store import Cursor
from evaluation_server.support.concurrency import uninterrupted

T = TypeVar("T")
P = ParamSpec("P")

PAGE_BYTES = 2**20
_ROWS_PER_FETCH = 50
_DELETE_ROWS = 5000


@dataclass(frozen=True)
class Connections:
    """An engine, and how its kind of database is to be used."""

    engine: Engine
    place: str
    remedy: str
    writers: int
    # 0 when there is a single connection, which reads must share with writes.
    readers: int
    begin_write: str | None = None
    begin_read: str | None = None
    # It must keep out every other process that migrates.
    begin_migration: str | None = None


class Database:
    def __init__(self, connections: Connections, process: str) -> None:
        self.process = process
        self._connections = connections
        self._writers = ThreadPoolExecutor(connections.writers, "store-write")
        self._readers = self._writers
        if connections.readers:
            self._readers = ThreadPoolExecutor(connections.readers, "store-read")

    async def read(self, work: Callable[[Connection], T]) -> T:
        return await asyncio.wrap_future(
            self._readers.submit(self._transact, self._connections.begin_read, work)
        )

    async def write(self, work: Callable[[Connection], T]) -> T:
        future = self._writers.submit(self._transact, self._connections.begin_write, work)
        return await uninterrupted(asyncio.wrap_future(future))

    async def migrate(self, work: Callable[[Connection], None]) -> None:
        await asyncio.wrap_future(
            self._writers.submit(self._transact, self._connections.begin_migration, work)
        )

    async def delete_gradually(self, table: Table, condition: ColumnElement[bool]) -> None:
        """Many short transactions, so that a large delete does not hold up other writers."""
        key = table.primary_key.columns
        some = delete(table).where(tuple_(*key).in_(select(*key).where(condition).limit(_DELETE_ROWS)))
        while await self.write(lambda db: db.execute(some).rowcount):
            pass

    def close(self) -> None:
        self._writers.shutdown()
        self._readers.shutdown()
        self._connections.engine.dispose()

    def _transact(self, begin: str | None, work: Callable[[Connection], T]) -> T:
        try:
            with self._connections.engine.connect() as db:
                if begin:
                    db.exec_driver_sql(begin)
                result = work(db)
                db.commit()
                return result
        except (DBAPIError, OSError) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            place, remedy = self._connections.place, self._connections.remedy
            raise StoreError(f"The store in {place} failed: {cause}. {remedy}") from error


class Repository:
    def __init__(self, database: Database) -> None:
        self.database = database


R = TypeVar("R", bound=Repository)


def reads(
    method: Callable[Concatenate[R, Connection, P], T],
) -> Callable[Concatenate[R, P], Coroutine[Any, Any, T]]:
    @functools.wraps(method)
    async def call(self: R, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self.database.read(lambda db: method(self, db, *args, **kwargs))

    return call


def writes(
    method: Callable[Concatenate[R, Connection, P], T],
) -> Callable[Concatenate[R, P], Coroutine[Any, Any, T]]:
    @functools.wraps(method)
    async def call(self: R, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self.database.write(lambda db: method(self, db, *args, **kwargs))

    return call


def upsert(dialect: Dialect, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An insert that can say what to do on a conflict."""
    return sqlite.insert(table) if dialect.name == "sqlite" else postgresql.insert(table)


def newest_first(table: Table, tenant: str, after: Cursor | None, size: int) -> Select[Any]:
    query = select(table.c.body).where(table.c.tenant == tenant)
    if after:
        created_at, last_id = after
        same_moment = (table.c.created_at == created_at) & (table.c.id < last_id)
        query = query.where((table.c.created_at < created_at) | same_moment)
    return query.order_by(table.c.created_at.desc(), table.c.id.desc()).limit(size)


def first_page(db: Connection, query: Select[Any], size_of: Callable[[Any], int]) -> list[Any]:
    """The leading rows that fit a page, of which the first always does. The rest are not fetched."""
    rows: list[Any] = []
    used = 0
    with db.execute(query, execution_options={"yield_per": _ROWS_PER_FETCH}) as result:
        for row in result:
            used += size_of(row)
            if rows and used > PAGE_BYTES:
                break
            rows.append(row)
    return rows
