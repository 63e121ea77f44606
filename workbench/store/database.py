"""The workspace's store: transactions on SQLite or PostgreSQL."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from workbench.errors import WorkbenchError
from workbench.settings import Datastore
from workbench.store.datastores import database_errors, open_engine

FORMAT = "0003"
"""The newest migration. Knowing it here saves importing Alembic at every start."""


class Store:
    def __init__(self, datastore: Datastore, folder: Path) -> None:
        self.engine = open_engine(datastore, folder)
        self.is_sqlite = self.engine.dialect.name == "sqlite"
        if self.engine.dialect.name not in ("sqlite", "postgresql"):
            raise WorkbenchError("The store is kept in SQLite or PostgreSQL. Change store in workspace.yaml.")
        if self.is_sqlite:
            sa.event.listen(self.engine, "connect", _prepare_sqlite)
        with self.read() as connection:
            current = stored_format(connection) == FORMAT
        if not current:
            from workbench.store.upgrade import upgrade

            upgrade(self)

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        with database_errors(self.engine), self.engine.connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("begin")
            yield connection
            # On a rollback, psycopg throws away every statement that it has prepared.
            connection.connection.commit()

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """One transaction, on disk when the block ends.

        SQLite admits one writer at a time. On PostgreSQL, lock the rows that a decision rests on.
        """
        with database_errors(self.engine), self.engine.begin() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("begin immediate")
            yield connection

    def erase_deleted(self) -> None:
        """Deleted rows linger in a database's free pages and in its log until these are rewritten."""
        with database_errors(self.engine), self.engine.connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("vacuum")
                if connection.exec_driver_sql("pragma wal_checkpoint(truncate)").scalar():
                    raise WorkbenchError("A long read keeps old values in the store's log. Try again later.")
            else:
                connection.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql("vacuum")

    def close(self) -> None:
        self.engine.dispose()


def stored_format(connection: sa.Connection) -> str | None:
    if not connection.dialect.has_table(connection, "alembic_version"):
        return None
    return connection.exec_driver_sql("select version_num from alembic_version").scalar()


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    # The driver's own transactions begin too late to protect a read that a write depends on.
    connection.isolation_level = None
    connection.execute("pragma synchronous = full")
    connection.execute("pragma foreign_keys = on")
