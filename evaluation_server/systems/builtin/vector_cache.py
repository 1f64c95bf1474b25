"""The file that holds a tenant's cached embeddings, and which datasets use each."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from evaluation_server.domain.errors import BackendError
from evaluation_server.systems.builtin.storage import hashed, make_private

# Threads queue here, since SQLite waits for its own lock by sleeping.
_ONE_AT_A_TIME = threading.Lock()
_SCHEMA = """
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS probes (identity TEXT NOT NULL, vector BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS uses (key BLOB, dataset TEXT, PRIMARY KEY (key, dataset)) WITHOUT ROWID;
"""


class VectorCache:
    """Its methods block."""

    def __init__(self, root: Path, tenant: str) -> None:
        self.tenant = tenant
        self._file = root / "embeddings" / f"{hashed(tenant)}.sqlite"

    @contextmanager
    def open(self) -> Iterator[sqlite3.Connection]:
        make_private(self._file.parent)
        try:
            with _ONE_AT_A_TIME, closing(sqlite3.connect(self._file, timeout=60)) as database, database:
                database.executescript(_SCHEMA)
                yield database
        except sqlite3.Error as error:
            raise BackendError(
                f"The embedding cache {self._file} cannot be used: {error}. It is safe to delete."
            ) from error

    def forget(self, dataset_id: str) -> None:
        """Keeps only the vectors that another dataset uses."""
        if self._file.exists():
            with self.open() as database:
                database.execute("DELETE FROM uses WHERE dataset = ?", [dataset_id])
                database.execute("DELETE FROM vectors WHERE key NOT IN (SELECT key FROM uses)")
