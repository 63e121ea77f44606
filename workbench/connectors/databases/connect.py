"""From a `Table` or a `Query` to the classes that suit its database."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal
from weakref import WeakValueDictionary

import sqlalchemy as sa

from workbench.connectors.contract import Context, Reading, Staged
from workbench.connectors.databases import catalogue
from workbench.connectors.databases.database import Database
from workbench.connectors.databases.engines.postgresql import Postgres, relation_of
from workbench.connectors.databases.options import IS_NEW, QueryOptions, TableOptions
from workbench.connectors.databases.read.postgresql import PostgresReading
from workbench.connectors.databases.tables_read import tables_read
from workbench.connectors.databases.write.inserter import Inserter
from workbench.connectors.databases.write.load import Load
from workbench.connectors.databases.write.postgresql import PostgresInserter, PostgresTransaction
from workbench.connectors.databases.write.table_writer import TableWriter
from workbench.connectors.databases.write.transaction import Transaction
from workbench.engine.session import Session
from workbench.errors import WorkbenchError, unknown
from workbench.settings import Datastore
from workbench.store.datastores import find_datastore, is_spark, is_url, open_engine, require_file

_SELECT = re.compile(r"(\s|\(|--.*|/\*[\s\S]*?\*/)*+(select|with|values)\b", re.IGNORECASE)
_CONNECTIONS: WeakValueDictionary[tuple[Session, sa.URL, str], Database] = WeakValueDictionary()
_TRANSACTIONS: WeakValueDictionary[Database, Transaction] = WeakValueDictionary()


def open_source(context: Context, source: TableOptions | QueryOptions) -> Reading:
    """A run's sources in one database share a connection, and so a snapshot."""
    with _borrowed(context, source, "read") as (database, loan):
        if isinstance(source, QueryOptions) and type(database) is Database and not _SELECT.match(source.sql):
            # Such a connection cannot be made read-only, and a DROP may commit by itself.
            raise WorkbenchError(f"The query on {database.where} must be one SELECT.")
        origin = _origin(context, database, source)
        if not isinstance(origin, str) and not origin.exists:
            database.check_name(origin.name)
            raise unknown("table", str(origin), catalogue.table_names(database.connection), database.where)
        if isinstance(database, Postgres):
            relation = f"({origin}\n)" if isinstance(origin, str) else relation_of(origin)
            with database.attempt():
                declared = database.declared_in_query(f"select * from {relation} as origin")
            return PostgresReading(context, database, relation, declared, loan)
        from workbench.connectors.databases.read.stream import StreamedReading

        return StreamedReading(context, database, origin, loan)


def stage_target(context: Context, target: TableOptions, relation: str) -> Staged:
    target.check_target()
    with _borrowed(context, target, "write") as (database, loan):
        transaction = _TRANSACTIONS.get(database) or _transaction_kind(database)(database)
        _TRANSACTIONS[database] = transaction
        loan.callback(transaction.discard)
        place = catalogue.locate(database.connection, target.name, target.schema)
        writer = TableWriter(context, target, relation, database, place, _inserter_kind(database))
        transaction.add(writer)
        if database.locks_out_others and _is_needed_meanwhile(context.session, database):
            transaction.unlock()
        return Load(writer, transaction, loan)


def tables_of(context: Context, connector: TableOptions | QueryOptions) -> set[tuple[object, ...]]:
    """Those that it is or reads, each the same however it is spelt. They need not exist yet."""
    if is_spark(connector.found_in(context.datastores).url):
        return set()
    engine = _engine(context, connector)
    if engine.dialect.name == "sqlite" and not (path := Path(engine.url.database or "")).exists():
        return (
            {(path.resolve(), "main", connector.bare_name)} if isinstance(connector, TableOptions) else set()
        )
    with _connected(engine) as database:
        identity, home = database.identity, engine.dialect.default_schema_name
        return {
            (*identity, place.schema or home, place.name if place.exists else place.name.casefold())
            for place in tables_read(database, _origin(context, database, connector))
        }


def _origin(
    context: Context, database: Database, source: TableOptions | QueryOptions
) -> catalogue.Place | str:
    if isinstance(source, TableOptions):
        return catalogue.locate(database.connection, source.name, source.schema)
    return database.bound(source.statement, context.variables)


def query_with_age(
    context: Context, table: TableOptions, given: Collection[str], rows_before: int, receipt: str
) -> str | None:
    """A query of the table, with a column `IS_NEW` for the rows that are no older than an append.

    None if there is no such table, and empty if its database cannot tell those rows.
    """
    engine = _engine(context, table)
    if engine.dialect.name == "sqlite" and not Path(engine.url.database or "").exists():
        return None
    with _connected(engine) as database:
        place = catalogue.locate(database.connection, table.name, table.schema)
        if not place.exists:
            return None
        is_new = database.newer_rows(place, given, rows_before, receipt)
        return is_new and f"select *, {is_new} as {IS_NEW} from {database.relation(place)}"


def was_published(context: Context, target: TableOptions, receipt: str) -> bool | None:
    with _connected(_engine(context, target)) as database:
        return _transaction_kind(database).was_committed(database, receipt)


def table_names(datastore: str, named: Mapping[str, str | Datastore], workspace: Path) -> list[str]:
    with _connected(open_engine(find_datastore(datastore, named), workspace)) as database:
        return catalogue.table_names(database.connection)


def _is_needed_meanwhile(session: Session, database: Database) -> bool:
    """Before the commit, this run has yet to read a source there, or to record itself there."""
    return any(each.identity == database.identity for each in _open_databases(session, "read", database)) or (
        sa.inspect(database.connection).has_table("run_documents")
    )


def _open_databases(session: Session, purpose: str, like: Database) -> list[Database]:
    return [
        each
        for (owner, _, use), each in list(_CONNECTIONS.items())
        if (owner, use, type(each)) == (session, purpose, type(like)) and each.users > 0
    ]


def _shared(session: Session, new: Database) -> Database:
    """Two spellings of one database and login share a transaction, or one would wait for the other."""

    def login(database: Database) -> tuple[object, ...]:
        return database.identity, database.engine.url.username, database.engine.dialect.default_schema_name

    for each in _open_databases(session, "write", new):
        with new.errors():
            is_same = login(each) == login(new)
            new.connection.rollback()
        if is_same:
            new.release()
            return each
    return new


def _transaction_kind(database: Database) -> type[Transaction]:
    return PostgresTransaction if isinstance(database, Postgres) else Transaction


def _inserter_kind(database: Database) -> type[Inserter]:
    if isinstance(database, Postgres):
        return PostgresInserter
    from workbench.connectors.databases.write.row_inserter import RowInserter

    return RowInserter


def _engine(context: Context, where: TableOptions | QueryOptions) -> sa.Engine:
    folder = context.folder if is_url(where.datastore) else context.workspace or context.folder
    return open_engine(where.found_in(context.datastores), folder)


def _connect(engine: sa.Engine) -> Database:
    if engine.dialect.name == "postgresql" and engine.dialect.driver == "psycopg":
        return Postgres(engine)
    if engine.dialect.name == "sqlite":
        from workbench.connectors.databases.engines.sqlite import Sqlite

        return Sqlite(engine)
    if engine.dialect.name in ("mysql", "mariadb"):
        from workbench.connectors.databases.engines.mysql import MySql

        return MySql(engine)
    return Database(engine)


@contextmanager
def _connected(engine: sa.Engine) -> Iterator[Database]:
    require_file(engine.url)
    database = _connect(engine)
    try:
        with database.errors():
            yield database
    finally:
        database.release()


@contextmanager
def _borrowed(
    context: Context, where: TableOptions | QueryOptions, purpose: Literal["read", "write"]
) -> Iterator[tuple[Database, ExitStack]]:
    """The run's connection for this purpose, and a stack that releases it, which the caller must close."""
    engine = _engine(context, where)
    if purpose == "read":
        require_file(engine.url)
    key = context.session, engine.url, purpose
    database = _CONNECTIONS.get(key)
    if database is None or not database.users:
        database = _connect(engine)
        database = _CONNECTIONS[key] = _shared(context.session, database) if purpose == "write" else database
    database.users += 1
    loan = ExitStack()
    loan.callback(database.release)
    try:
        if database.users == 1 and purpose == "read":
            with database.errors():
                (database.end_snapshot if context.preview else database.begin_reading)()
        with database.in_snapshot():
            yield database, loan
    except BaseException:
        loan.close()
        raise
