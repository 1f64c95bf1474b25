"""The SQL store: the same tables and queries on SQLite and on PostgreSQL."""

import uuid
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from evaluation_server.domain.store import Presence, Store
from evaluation_server.store.corrections import CorrectionTable
from evaluation_server.store.database import Database
from evaluation_server.store.datasets import DatasetTable
from evaluation_server.store.keys import KeyTable
from evaluation_server.store.knowledge_bases import KnowledgeBaseTable
from evaluation_server.store.migrations import migrate
from evaluation_server.store.pairs import PairTable
from evaluation_server.store.postgres import LockPresence, open_postgres
from evaluation_server.store.presence import FilePresence
from evaluation_server.store.quota import Quota
from evaluation_server.store.sqlite import open_sqlite
from evaluation_server.store.tasks import TaskTable
from evaluation_server.store.verdicts import VerdictTable


@asynccontextmanager
async def open_store(
    folder: Path, postgres_url: str = "", in_memory: bool = False, tenant_bytes: int = 2**62
) -> AsyncIterator[Store]:
    file = None if in_memory else folder / "ragmeter.db"
    connections = open_postgres(postgres_url) if postgres_url else open_sqlite(file)
    database = Database(connections, uuid.uuid4().hex, Quota(tenant_bytes))
    async with AsyncExitStack() as stack:
        stack.callback(database.close)
        presence: Presence
        if postgres_url:
            presence = await stack.enter_async_context(LockPresence(database, connections.engine).held())
        else:
            presence = stack.enter_context(FilePresence(folder / "processes", database.process))
        await database.migrate(migrate)
        yield Store(
            presence=presence,
            tasks=TaskTable(database),
            pairs=PairTable(database),
            datasets=DatasetTable(database),
            knowledge_bases=KnowledgeBaseTable(database),
            corrections=CorrectionTable(database),
            keys=KeyTable(database),
            verdicts=VerdictTable(database),
        )
