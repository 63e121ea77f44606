"""A staging table and its job table, in their database."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa
from msgspec.structs import replace

from workbench.errors import WorkbenchError, unknown
from workbench.review.bulk import batches
from workbench.review.record import Row, comparable
from workbench.review.staging import ROLES, Staging
from workbench.store.datastores import (
    DatabaseError,
    as_datastore,
    database_errors,
    find_datastore,
    open_engine,
)

if TYPE_CHECKING:
    from workbench.review.ledger import Home

_OWN_SQLITE = "sqlite:///staging.db"
_LONG_LISTS = ("sqlite", "postgresql", "mysql", "mariadb")


class AsGiven(sa.types.UserDefinedType[Any]):
    """Values go to the driver and come back untouched, and the database converts them."""

    cache_ok = True

    def literal_processor(self, dialect: sa.Dialect) -> Any:
        string: Any = sa.String()
        as_text = string.literal_processor(dialect)
        return lambda value: as_text(value) if isinstance(value, str) else str(value)


def table_named(name: str, columns: Sequence[str]) -> sa.TableClause:
    schema, _, table = name.rpartition(".")
    return sa.table(table, *(sa.column(column, AsGiven()) for column in columns), schema=schema or None)


def connect(home: Home, datastore: str, password_env: str | None = None) -> sa.Engine:
    found = find_datastore(datastore, home.settings.datastores)
    engine = open_engine(replace(found, password_env=password_env or found.password_env), home.folder)
    if engine.dialect.name == "sqlite":
        # A file that was moved or replaced must be noticed, and not made anew.
        engine = sa.create_engine(
            engine.url, poolclass=sa.NullPool, connect_args={"timeout": found.timeout_seconds or 30}
        )
        sa.event.listen(engine, "do_connect", lambda *_: _require_file(engine.url.database))
    return engine


def _require_file(path: str | None) -> None:
    if not Path(path or "").is_file():
        raise DatabaseError(f"No SQLite database at {path or 'that URL'}. Check the path.")


def table_names(engine: sa.Engine, schema: str | None = None) -> list[str]:
    with database_errors(engine):
        inspector = sa.inspect(engine)
        return sorted([*inspector.get_table_names(schema), *inspector.get_view_names(schema)])


def column_types(engine: sa.Engine, name: str) -> dict[str, sa.types.TypeEngine[Any]]:
    schema, _, table = name.rpartition(".")
    with database_errors(engine):
        try:
            return {c["name"]: c["type"] for c in sa.inspect(engine).get_columns(table, schema or None)}
        except sa.exc.NoSuchTableError:
            raise unknown("table", table, table_names(engine, schema or None), "the database") from None


def find_name(name: str, names: Sequence[str], table: str, hint: str = "") -> str:
    """As the database spells it."""
    found = name if name in names else next((n for n in names if n.casefold() == name.casefold()), None)
    if found is None:
        raise WorkbenchError(f"{unknown('column', name, names, table)}{hint}")
    return found


class StagingTables:
    def __init__(self, home: Home, given: Staging | None, review: str) -> None:
        self.given, self.is_own = given, given is None
        if given:
            self.names, self.engine = given, connect(home, given.datastore, given.password_env)
            return
        stem = re.sub("[^a-z0-9_]", "_", review.lower())[:30]
        stem += "" if stem == review else f"_{zlib.crc32(review.encode()):08x}"
        self.names = Staging("", f"{stem}_match_result", f"{stem}_match_status")
        own = home.store.is_sqlite
        self.engine = open_engine(as_datastore(_OWN_SQLITE), home.folder) if own else home.store.engine

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        with database_errors(self.engine), self.engine.connect() as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        with database_errors(self.engine), self.engine.begin() as connection:
            if self.engine.dialect.name == "sqlite":
                connection.exec_driver_sql("begin immediate")
            yield connection

    @cached_property
    def shape(self) -> Shape:
        return Shape(self.engine, self.names)

    def fresh_shape(self) -> Shape:
        self.shape = Shape(self.engine, self.names)
        return self.shape

    @property
    def longest_list(self) -> int:
        return 30_000 if self.engine.dialect.name in _LONG_LISTS else 1000

    def batches(self, values: Sequence[Any]) -> Iterator[Sequence[Any]]:
        """A table without an index is scanned once for each batch, so they are as long as may be."""
        return batches(values, self.longest_list)


class Shape:
    """The tables' columns as they are now."""

    def __init__(self, engine: sa.Engine, names: Staging) -> None:
        self.names, self.enforces_types = names, engine.dialect.name != "sqlite"
        self.types = column_types(engine, names.table)
        self.table = table_named(names.table, list(self.types))
        self.roles = [self._role(role) for role in ROLES]
        self.id, self.source, self.run, self.number, self.rank, self.score, self.code = self.roles
        self.data = [name for name in self.types if name not in {column.name for column in self.roles}]
        job_columns = list(column_types(engine, names.job_table))
        self.jobs = table_named(names.job_table, job_columns)
        same_name = names.job_run_id.casefold() in map(str.casefold, job_columns)
        run = names.job_table_run_id or (names.job_run_id if same_name else "job_run_id")
        self.job_run, self.status = (
            self.jobs.c[find_name(name, job_columns, names.job_table, _remap(option))]
            for name, option in ((run, "job_table_run_id"), (names.status, "status"))
        )

    def _role(self, role: str) -> sa.ColumnClause[Any]:
        return self.table.c[
            find_name(getattr(self.names, role), list(self.types), self.names.table, _remap(role))
        ]

    def is_text(self, column: sa.ColumnClause[Any]) -> bool:
        return isinstance(self.types[column.name], sa.String | sa.types.NullType)

    def as_number(self, column: sa.ColumnClause[Any]) -> sa.ColumnElement[Any]:
        """A table loaded from CSV often has numbers as text, and '' for none."""
        return sa.cast(sa.func.nullif(column, ""), sa.Numeric(28, 8)) if self.is_text(column) else column

    def bound(self, column: sa.ColumnClause[Any], value: object) -> object:
        return str(value) if value is not None and isinstance(self.types[column.name], sa.String) else value

    def in_run(self, job_run_id: int | str) -> sa.ColumnElement[bool]:
        return self.run == self.bound(self.run, job_run_id)

    def select(self, data: Sequence[str]) -> sa.Select[Any]:
        """Rows in the order of `Row`. A data column that has been dropped reads as NULL."""
        fixed = [column for column in self.roles if column is not self.run]
        return sa.select(*fixed, *(self.table.c.get(name, sa.null().label(name)) for name in data))

    def ready_runs(self, connection: sa.Connection) -> list[int | str]:
        rows = connection.execute(sa.select(self.job_run, self.status).order_by(self.job_run))
        ready = (run for run, status in rows if comparable(status).strip() == str(self.names.ready))
        return list(dict.fromkeys(run_name(run) for run in ready if run is not None))


def run_name(value: object) -> int | str:
    written = comparable(value)
    return int(written) if not isinstance(value, str) and written.removeprefix("-").isdecimal() else written


def _remap(option: str) -> str:
    return f"\nName it with wb.Staging({option}=...)."


def fetch(connection: sa.Connection, query: sa.Select[Any], size: int = 5000) -> Iterator[list[Row]]:
    """The driver's own tuples, which cost half as much as SQLAlchemy's rows."""
    with connection.execute(query) as result:
        while rows := result.cursor.fetchmany(size):
            yield list(rows)
