"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _keys(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, primary_key=True, autoincrement=False) for name, kind in types.items()]


def _required(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name, kind in types.items()]


def upgrade() -> None:
    moment = sa.DateTime(timezone=True)
    op.create_table(
        "tasks",
        *_keys(id=sa.Text),
        sa.Column("request_id", sa.Text),
        *_required(tenant=sa.Text, visible=sa.Boolean, status=sa.Text, owner=sa.Text),
        *_required(cancel_requested=sa.Boolean, ingestion_key=sa.Text, dataset_id=sa.Text),
        *_required(created_at=moment, body=sa.LargeBinary),
    )
    op.create_index("tasks_by_request", "tasks", ["tenant", "request_id"], unique=True)
    op.create_index("tasks_by_age", "tasks", ["tenant", "created_at", "id"])
    op.create_index("tasks_by_status", "tasks", ["visible", "status"])
    op.create_table(
        "state_events", *_keys(task_id=sa.Text, sequence=sa.Integer), *_required(body=sa.LargeBinary)
    )
    op.create_table(
        "pairs",
        *_keys(task_id=sa.Text, position=sa.Integer),
        sa.Column("sequence", sa.Integer),
        sa.Column("latency_ms", sa.Double),
        *_required(failed=sa.Boolean, context_bytes=sa.Integer, body=sa.LargeBinary),
        sa.Column("event", sa.LargeBinary),
        *_required(contexts=sa.LargeBinary),
    )
    op.create_index("pairs_by_sequence", "pairs", ["task_id", "sequence"])
    op.create_table("context_texts", *_keys(task_id=sa.Text, digest=sa.Text), *_required(text=sa.LargeBinary))
    op.create_table(
        "datasets",
        sa.Column("key", sa.Integer, primary_key=True),
        *_required(tenant=sa.Text, owner=sa.Text),
        sa.Column("id", sa.Text),
        sa.Column("created_at", moment),
        sa.Column("body", sa.LargeBinary),
        sqlite_autoincrement=True,
    )
    op.create_index("datasets_by_id", "datasets", ["tenant", "id"], unique=True)
    op.create_table(
        "passages",
        *_keys(dataset=sa.Integer, position=sa.Integer),
        *_required(id=sa.Text, text=sa.LargeBinary),
    )
    op.create_index("passages_by_id", "passages", ["dataset", "id"])
    op.create_table(
        "questions", *_keys(dataset=sa.Integer, position=sa.Integer), *_required(body=sa.LargeBinary)
    )
    op.create_table(
        "knowledge_bases", *_keys(id=sa.Text), *_required(ingestion_key=sa.Text, body=sa.LargeBinary)
    )
    op.create_table("verdicts", *_keys(tenant=sa.Text, digest=sa.Text), *_required(body=sa.LargeBinary))
    op.create_table("api_keys", *_keys(id=sa.Text), *_required(digest=sa.Text, body=sa.LargeBinary))
    op.create_index("api_keys_by_digest", "api_keys", ["digest"], unique=True)
