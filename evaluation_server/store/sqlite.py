"""Connections to SQLite."""

import fcntl
import sqlite3
from pathlib import Path

from sqlalchemy import QueuePool, StaticPool, create_engine

from evaluation_server.store.database import Connections
from evaluation_server.store.disk import Disk

_READERS = 4
# Longer waits are spent off the writing thread, where they can be cancelled.
_BUSY_SECONDS = 1


def open_sqlite(path: Path | None) -> Connections:
    """None is a database in memory."""
    engine = create_engine(
        "sqlite://",
        creator=lambda: _connect_file(path) if path else _connect(":memory:"),
        poolclass=QueuePool if path else StaticPool,
        hide_parameters=True,
    )
    return Connections(
        engine,
        place=str(path or "memory"),
        remedy="Check that the disk has room, the data folder is writable, and no stopped process locks it.",
        writers=1,
        readers=_READERS if path else 0,
        # Taking the lock up front makes a writer wait its turn, where an upgrade would fail at once.
        begin_write="BEGIN IMMEDIATE",
        begin_read="BEGIN",
        begin_migration="BEGIN IMMEDIATE",
        disk=Disk(path) if path else None,
    )


def _connect(name: str) -> sqlite3.Connection:
    # A cached statement keeps a copy of the values that it last wrote, which may be many megabytes.
    return sqlite3.connect(
        name, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False, cached_statements=0
    )


def _connect_file(path: Path) -> sqlite3.Connection:
    # The switch to WAL does not wait for other processes, so they take turns here.
    with path.with_suffix(".lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            path.touch(mode=0o600)
        connection = _connect(str(path))
        if connection.execute("PRAGMA journal_mode").fetchone()[0] != "wal":
            # A pair often takes just over half of the usual 4 KiB page, and the rest would stay empty.
            connection.executescript(
                "PRAGMA page_size = 16384; PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL"
            )
    connection.executescript(
        "PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 16777216; PRAGMA secure_delete = ON"
    )
    return connection
