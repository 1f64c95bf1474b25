"""The tables. A `body` is a domain value as JSON; the other columns repeat what queries need of it.

Users' text is kept as UTF-8 bytes, since PostgreSQL's text type refuses U+0000.
"""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

metadata = MetaData()

tasks = Table(
    "tasks",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("request_id", Text),
    # False while it is being received or deleted.
    Column("visible", Boolean, nullable=False),
    Column("status", Text, nullable=False),
    Column("owner", Text, nullable=False),
    Column("cancel_requested", Boolean, nullable=False),
    Column("ingestion_key", Text, nullable=False),
    Column("dataset_id", Text, nullable=False),
    Column("created_at", DateTime(timezone=True), nullable=False),
    Column("body", LargeBinary, nullable=False),
    Column("bytes", BigInteger, nullable=False, server_default="0"),
    Index("tasks_by_request", "tenant", "request_id", unique=True),
    Index("tasks_by_age", "tenant", "created_at", "id"),
    Index("tasks_by_status", "visible", "status"),
)

state_events = Table(
    "state_events",
    metadata,
    Column("task_id", Text, primary_key=True),
    Column("sequence", Integer, primary_key=True, autoincrement=False),
    Column("body", LargeBinary, nullable=False),
)

pairs = Table(
    "pairs",
    metadata,
    Column("task_id", Text, primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    # Null while the pair is staged.
    Column("sequence", Integer),
    Column("failed", Boolean, nullable=False),
    Column("latency_ms", Double),
    Column("context_bytes", Integer, nullable=False),
    Column("body", LargeBinary, nullable=False),
    # Null while the pair is staged, and where it follows from the rows before: see events.py.
    Column("event", LargeBinary),
    # A [digest, passage ids] for each context; the texts are in context_texts, each once.
    Column("contexts", LargeBinary, nullable=False),
    Index("pairs_by_sequence", "task_id", "sequence"),
)

context_texts = Table(
    "context_texts",
    metadata,
    Column("task_id", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("text", LargeBinary, nullable=False),
)

datasets = Table(
    "datasets",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("tenant", Text, nullable=False),
    # Null while it is being uploaded or deleted.
    Column("id", Text),
    Column("owner", Text, nullable=False),
    Column("created_at", DateTime(timezone=True)),
    Column("body", LargeBinary),
    Column("bytes", BigInteger, nullable=False, server_default="0"),
    Index("datasets_by_id", "tenant", "id", unique=True),
    sqlite_autoincrement=True,
)

passages = Table(
    "passages",
    metadata,
    Column("dataset", Integer, primary_key=True, autoincrement=False),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("id", Text, nullable=False),
    Column("text", LargeBinary, nullable=False),
    Index("passages_by_id", "dataset", "id"),
)

questions = Table(
    "questions",
    metadata,
    Column("dataset", Integer, primary_key=True, autoincrement=False),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("body", LargeBinary, nullable=False),
)

corrections = Table(
    "corrections",
    metadata,
    Column("tenant", Text, primary_key=True),
    # The hash in the signature of the tasks, since recorded outputs have no stored dataset.
    Column("dataset", Text, primary_key=True),
    Column("question_id", Text, primary_key=True),
    Column("body", LargeBinary, nullable=False),
)

knowledge_bases = Table(
    "knowledge_bases",
    metadata,
    Column("id", Text, primary_key=True),
    Column("ingestion_key", Text, nullable=False),
    Column("body", LargeBinary, nullable=False),
)

verdicts = Table(
    "verdicts",
    metadata,
    Column("tenant", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("body", LargeBinary, nullable=False),
    # The task that paid for it. Without one, it goes when any task of the tenant is deleted.
    Column("task_id", Text, nullable=False, server_default=""),
    Index("verdicts_by_task", "task_id"),
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", Text, primary_key=True),
    Column("digest", Text, nullable=False),
    Column("body", LargeBinary, nullable=False),
    Index("api_keys_by_digest", "digest", unique=True),
)
