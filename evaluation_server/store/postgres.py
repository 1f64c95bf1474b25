"""Connections to PostgreSQL, and the presence of the processes that share it."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, Self

from sqlalchemy import Connection, Engine, create_engine, event, func, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError

from evaluation_server.domain.errors import InvalidInput
from evaluation_server.domain.runner import CLUSTER_OWNER
from evaluation_server.store.database import Connections, Database
from evaluation_server.support.concurrency import happens_within

_THREADS = 3
_MIGRATION_LOCK = 0x7261676D
_RENEW_SECONDS = 2.0
# After a restart of the server, every process needs a moment to take its lock again.
_GRACE_SECONDS = 5 * _RENEW_SECONDS
_SESSION = (
    # A new task has no statistics yet, and without these a page would sort all of its rows.
    "SET enable_sort = off; SET jit = off; "
    # A machine that vanishes keeps its locks until the server notices.
    "SET tcp_keepalives_idle = 20; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3"
)


def open_postgres(address: str) -> Connections:
    try:
        url = make_url(address)
        if url.get_backend_name() not in ("postgresql", "postgres"):
            raise ValueError
        url = url.set(
            drivername="postgresql+psycopg",
            query={"connect_timeout": "10", **url.query, "client_encoding": "utf8"},
        )
        engine = create_engine(url, pool_size=2 * _THREADS + 1, pool_pre_ping=True, hide_parameters=True)
    except (ArgumentError, ValueError):
        raise InvalidInput('database must be postgresql://USER:PASSWORD@HOST/NAME or ":memory:".') from None
    except ImportError:
        raise InvalidInput('PostgreSQL needs the cluster extra: pip install ".[cluster]".') from None
    event.listen(engine, "connect", _configure_session)
    return Connections(
        engine,
        place=f"PostgreSQL database {url.database}",
        remedy="Check that the server is up and has room, and the database setting.",
        writers=_THREADS,
        readers=_THREADS,
        begin_read="SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",
        begin_migration=f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})",
    )


def _configure_session(connection: Any, _: object) -> None:
    connection.execute(_SESSION)
    connection.commit()


def _lock_of(owner: str) -> int:
    return int(owner[:15], 16)


class LockPresence:
    """A process holds an advisory lock, which the server drops when its connection ends."""

    def __init__(self, database: Database, engine: Engine) -> None:
        self.me = database.process
        self._database = database
        self._engine = engine
        self._holder: Connection | None = None
        self._in_doubt_until = 0.0

    async def alive(self, owner: str) -> bool:
        if owner == self.me or owner.startswith(CLUSTER_OWNER):
            return True
        free = select(*(func.pg_try_advisory_xact_lock_shared(_lock_of(one)) for one in (owner, self.me)))
        is_gone, has_restarted = await self._database.read(lambda db: db.execute(free).one())
        return not is_gone or has_restarted or time.monotonic() < self._in_doubt_until

    @asynccontextmanager
    async def held(self) -> AsyncIterator[Self]:
        await self._database.write(lambda _: self._hold())
        done = asyncio.Event()
        renewing = asyncio.create_task(self._renew(done))
        try:
            yield self
        finally:
            done.set()
            await renewing
            self._let_go()

    async def _renew(self, done: asyncio.Event) -> None:
        """Takes the lock again after the server has restarted."""
        while not await happens_within(done, _RENEW_SECONDS):
            try:
                await asyncio.to_thread(self._hold)
            except DBAPIError:
                self._in_doubt_until = time.monotonic() + _GRACE_SECONDS
                self._let_go()

    def _hold(self) -> None:
        if self._holder is None:
            self._holder = self._engine.connect()
            self._holder.execute(select(func.pg_advisory_lock(_lock_of(self.me))))
        else:
            self._holder.execute(select(1))
        self._holder.commit()

    def _let_go(self) -> None:
        if self._holder is not None:
            self._holder.invalidate()
            self._holder.close()
            self._holder = None
