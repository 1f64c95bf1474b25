"""Brings a database to the current schema."""

import threading
from pathlib import Path

from sqlalchemy import Connection, inspect

from evaluation_server.domain.errors import StoreError
from evaluation_server.store.schema import metadata

FOLDER = Path(__file__).parent
# Revisions count up from 0001, so the newest is known without the cost of importing Alembic.
HEAD = max(script.name[:4] for script in FOLDER.glob("versions/[0-9]*.py"))
# Alembic keeps its connection in a global, and a process may open several stores.
_ONE_AT_A_TIME = threading.Lock()


def _check_encoding(db: Connection) -> None:
    encoding = (
        db.exec_driver_sql("SHOW server_encoding").scalar() if db.dialect.name == "postgresql" else "UTF8"
    )
    if encoding != "UTF8":
        raise StoreError(
            f"The PostgreSQL database has the encoding {encoding}, which cannot hold every text. "
            "Use one made with: CREATE DATABASE ragmeter ENCODING 'UTF8' TEMPLATE template0"
        )


def _revision(db: Connection) -> str:
    tables = set(inspect(db).get_table_names())
    if "alembic_version" not in tables and not tables & metadata.tables.keys():
        return ""
    if tables >= {"alembic_version", "state_events", "context_texts"}:
        return str(db.exec_driver_sql("SELECT version_num FROM alembic_version").scalar_one())
    taken = ", ".join(sorted(tables & {"alembic_version", *metadata.tables}))
    raise StoreError(f"The database holds another program's tables ({taken}). Give Ragmeter one of its own.")


def migrate(db: Connection) -> None:
    _check_encoding(db)
    revision = _revision(db)
    if revision > HEAD:
        raise StoreError(
            f"The store has schema {revision}, from a newer Ragmeter than this ({HEAD}). Upgrade."
        )
    if revision < HEAD:
        from alembic import command
        from alembic.config import Config

        config = Config(attributes={"connection": db})
        config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
        with _ONE_AT_A_TIME:
            command.upgrade(config, HEAD)
