"""Transactions, run off the event loop."""

import asyncio
import functools
import importlib
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    Dialect,
    Engine,
    Select,
    Table,
    delete,
    select,
    tuple_,
)
from sqlalchemy.exc import DBAPIError, OperationalError

from evaluation_server.domain.errors import StoreError
from evaluation_server.domain.store import PAGE_BYTES, Cursor
from evaluation_server.store.disk import Disk
from evaluation_server.store.quota import Quota
from evaluation_server.support.concurrency import uninterrupted
from evaluation_server.support.sequences import slices
from evaluation_server.support.waiting import keeps_waiting

T = TypeVar("T")
P = ParamSpec("P")

if TYPE_CHECKING:
    from sqlalchemy.dialects import postgresql, sqlite

_ROWS_PER_FETCH = 50
_ROWS_PER_INSERT = 100
_DELETE_ROWS, _SHORT_DELETE_SECONDS = 5000, 0.5
_WAIT_SECONDS = 30.0
_RETRY_SECONDS = 0.25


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
    # For a SQLite file.
    disk: Disk | None = None


class _Passing(StoreError):
    """The database is locked or out of reach."""


class _Full(StoreError):
    """The disk refused a write."""


class Database:
    """A transaction may be run again after a failure, so its work must change nothing outside it."""

    def __init__(self, connections: Connections, process: str, quota: Quota) -> None:
        self.process = process
        self.quota = quota
        self._connections = connections
        self._has_connected = False
        self._writers = ThreadPoolExecutor(connections.writers, "store-write")
        self._readers = self._writers
        if connections.readers:
            self._readers = ThreadPoolExecutor(connections.readers, "store-read")

    async def read(self, work: Callable[[Connection], T]) -> T:
        return await self._persist(lambda: self._start(self._readers, self._connections.begin_read, work))

    async def write(self, work: Callable[[Connection], T]) -> T:
        begin = self._connections.begin_write
        return await self._persist(lambda: uninterrupted(self._start(self._writers, begin, work)))

    async def migrate(self, work: Callable[[Connection], None]) -> None:
        await self._persist(lambda: self._start(self._writers, self._connections.begin_migration, work))

    def note_growth(self, db: Connection, key: Column[Any], value: object, size: int) -> None:
        """Raises unless the disk and the tenant have room for what was added to a task or a dataset."""
        self.quota.charge(db, key, value, size)
        if self._connections.disk:
            self._connections.disk.check_room(db)

    @contextmanager
    def scattered_writes(self, db: Connection) -> Iterator[None]:
        """For work that changes an index's pages again and again. SQLite keeps 64 MiB of them in memory."""
        if not self._connections.disk:
            yield
            return
        db.exec_driver_sql("PRAGMA cache_spill = 4096")
        try:
            yield
        finally:
            db.exec_driver_sql("PRAGMA cache_spill = 1")

    async def delete_gradually(self, table: Table, condition: ColumnElement[bool]) -> None:
        """Short transactions, so that a large delete does not hold up other writers.

        Each rewrites much of a table or an index, so they take more rows while they stay short.
        """
        key, size, has_room = table.primary_key.columns, _DELETE_ROWS, True

        def delete_some(db: Connection) -> int:
            some = select(*key).where(condition).limit(size)
            with self.scattered_writes(db):
                return db.execute(delete(table).where(tuple_(*key).in_(some))).rowcount

        while True:
            started = time.monotonic()
            try:
                if not await self.write(delete_some):
                    return
            except _Full:
                if size == 1:
                    raise
                size, has_room = max(1, size // 4), False
            if has_room and time.monotonic() - started < _SHORT_DELETE_SECONDS:
                size *= 2

    async def empty_log(self) -> None:
        """SQLite's log holds deleted text until it is written over."""
        if self._connections.disk:
            await self._persist(lambda: self._start(self._writers, None, _checkpoint))

    def close(self) -> None:
        self._writers.shutdown()
        self._readers.shutdown()
        self._connections.engine.dispose()

    def _start(self, threads: Executor, begin: str | None, work: Callable[[Connection], T]) -> Awaitable[T]:
        return asyncio.wrap_future(threads.submit(self._transact, begin, work))

    async def _persist(self, attempt: Callable[[], Awaitable[T]]) -> T:
        started, made_room = time.monotonic(), False
        while True:
            try:
                return await attempt()
            except _Passing:
                is_patient = keeps_waiting.get()
                if not (is_patient() if is_patient else time.monotonic() - started < _WAIT_SECONDS):
                    raise
                await asyncio.sleep(_RETRY_SECONDS)
            except _Full:
                if made_room or not self._connections.disk:
                    raise
                made_room = True
                self._connections.disk.make_room()
                with suppress(StoreError):
                    await self._start(self._writers, None, _checkpoint)

    def _transact(self, begin: str | None, work: Callable[[Connection], T]) -> T:
        try:
            with self._connections.engine.connect() as db:
                self._has_connected = True
                if begin:
                    db.exec_driver_sql(begin)
                result = work(db)
                db.commit()
                return result
        except (DBAPIError, OSError) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            # PostgreSQL quotes the row's values from the second line on.
            first_line = str(cause).partition("\n")[0]
            place, remedy = self._connections.place, self._connections.remedy
            raise self._kind_of(error, cause)(
                f"The store in {place} failed: {first_line}. {remedy}"
            ) from error

    def _kind_of(self, error: Exception, cause: object) -> type[StoreError]:
        if name := getattr(cause, "sqlite_errorname", ""):
            is_full = name.startswith(("SQLITE_FULL", "SQLITE_IOERR"))
            return _Passing if name.startswith("SQLITE_BUSY") else _Full if is_full else StoreError
        # A connection that failed has no state. The others: one that broke, a server that stops or starts.
        is_cut_off = (getattr(cause, "sqlstate", None) or "08").startswith(("08", "57P0"))
        is_postgres = isinstance(error, OperationalError) and hasattr(cause, "sqlstate")
        return _Passing if is_postgres and is_cut_off and self._has_connected else StoreError


def _checkpoint(db: Connection) -> None:
    if db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]:
        raise _Passing("Another process keeps reading the store, so its log still holds the deleted text.")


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


def upsert(dialect: Dialect, table: Table) -> "sqlite.Insert | postgresql.Insert":
    """An insert that can say what to do on a conflict."""
    # Importing the dialect that is not in use would slow every command down.
    statement: sqlite.Insert = importlib.import_module(f"sqlalchemy.dialects.{dialect.name}").insert(table)
    return statement


def insert_rows(db: Connection, table: Table, rows: Sequence[dict[str, Any]], replace: bool = False) -> None:
    """Inserts rows of plain values, many in each statement. With `replace`, their keys may be there already.

    SQLAlchemy takes longer to bind a row than the database takes to write it. And SQLite's driver gives up
    the interpreter for each statement, to wait its turn again behind a busy thread.
    """
    names, keys = table.c.keys(), table.primary_key.columns.keys()
    # An error undoes the whole transaction, so SQLite need not copy pages to undo one statement.
    verb, mark = ("INSERT OR FAIL", "?") if db.dialect.name == "sqlite" else ("INSERT", "%s")
    marks = f"({', '.join([mark] * len(names))})"
    changes = ", ".join(f"{name} = excluded.{name}" for name in names if name not in keys)
    conflict = f" ON CONFLICT ({', '.join(keys)}) DO UPDATE SET {changes}" if replace else ""
    values_of = itemgetter(*names)
    for some in slices(rows, _ROWS_PER_INSERT):
        statement = f"{verb} INTO {table.name} ({', '.join(names)}) VALUES {', '.join([marks] * len(some))}"
        db.exec_driver_sql(statement + conflict, tuple(chain.from_iterable(map(values_of, some))))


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
            size = size_of(row)
            if used and used + size > PAGE_BYTES:
                break
            used += size
            rows.append(row)
    return rows
