"""The size of each task and dataset, and the task that each cached verdict goes with."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def _size(table: str, owner: str, *columns: str) -> str:
    lengths = " + ".join(f"COALESCE(LENGTH({table}.{column}), 0)" for column in columns)
    return f"(SELECT COALESCE(SUM({lengths}), 0) FROM {table} WHERE {table}.{owner})"


def upgrade() -> None:
    for table in ("tasks", "datasets"):
        op.add_column(table, sa.Column("bytes", sa.BigInteger, nullable=False, server_default="0"))
    task, dataset = "task_id = tasks.id", "dataset = datasets.key"
    op.execute(
        f"UPDATE tasks SET bytes = {_size('pairs', task, 'body', 'event', 'contexts')}"
        f" + {_size('context_texts', task, 'text')}"
    )
    op.execute(
        f"UPDATE datasets SET bytes = {_size('passages', dataset, 'id', 'text')}"
        f" + {_size('questions', dataset, 'body')}"
    )
    op.add_column("verdicts", sa.Column("task_id", sa.Text, nullable=False, server_default=""))
    op.create_index("verdicts_by_task", "verdicts", ["task_id"])
