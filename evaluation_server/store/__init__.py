"""The SQL store."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from evaluation_server.domain.store import Store
from evaluation_server.store.database import Database
from evaluation_server.store.datasets import DatasetTable
from evaluation_server.store.keys import KeyTable
from evaluation_server.store.knowledge_bases import KnowledgeBaseTable
from evaluation_server.store.migrations import migrate
from evaluation_server.store.pairs import PairTable
from evaluation_server.store.presence import FilePresence
from evaluation_server.store.sqlite import open_sqlite
from evaluation_server.store.tasks import TaskTable
from evaluation_server.store.verdicts import VerdictTable


@asynccontextmanager
async def open_store(folder: Path, in_memory: bool = False) -> AsyncIterator[Store]:
    with FilePresence(folder / "processes") as presence:
        database = Database(open_sqlite(None if in_memory else folder / "ragmeter.db"), presence.me)
        try:
            await database.write(migrate)
            yield Store(
                presence,
                TaskTable(database),
                PairTable(database),
                DatasetTable(database),
                KnowledgeBaseTable(database),
                KeyTable(database),
                VerdictTable(database),
            )
        finally:
            database.close()
