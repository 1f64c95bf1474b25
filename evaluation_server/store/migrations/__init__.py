"""Brings a database to the current schema."""

from pathlib import Path

from sqlalchemy import Connection, inspect

from evaluation_server.domain.errors import StoreError

FOLDER = Path(__file__).parent
# Revisions count up from 0001, so the newest is known without the cost of importing Alembic.
HEAD = max(script.name[:4] for script in FOLDER.glob("versions/[0-9]*.py"))


def migrate(db: Connection) -> None:
    revision = ""
    if inspect(db).has_table("alembic_version"):
        revision = db.exec_driver_sql("SELECT version_num FROM alembic_version").scalar_one()
    if revision > HEAD:
        raise StoreError(
            f"The store has schema {revision}, from a newer Ragmeter than this ({HEAD}). Upgrade."
        )
    if revision < HEAD:
        from alembic import command
        from alembic.config import Config

        config = Config(attributes={"connection": db})
        config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
        command.upgrade(config, HEAD)
