"""One connection, and how any SQLAlchemy database is read and written. Subclasses hold what differs."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import sqlalchemy as sa

from workbench.connectors.databases.catalogue import Place
from workbench.connectors.databases.column_types import Declared, declared_as, made_as, require_distinct
from workbench.connectors.databases.parameters import bound
from workbench.engine.canonical import as_double, canonical_text
from workbench.engine.quoting import identifier
from workbench.engine.session import Session
from workbench.engine.types import Column
from workbench.errors import WorkbenchError
from workbench.store.datastores import database_errors, without_password

_BAD_ROW_STATES = ("22", "23", "44", "45", "P0")
"""The SQLSTATE classes of bad data, a broken constraint or view check, and a trigger's own error."""
CASCADES = ("CASCADE", "SET NULL", "SET DEFAULT")


class Database:
    strict_types = True
    """A column holds only values of its type."""
    needs_cursor = True
    """Unless it is asked to stream, the driver fetches all of a query's rows at once."""
    undoes_ddl = False
    """CREATE TABLE is part of the transaction."""
    locks_out_others = False
    """An open transaction keeps out readers, and writers of other tables."""
    matches_patterns = False
    """Any value can be cast to text, and tested by LIKE or a regular expression."""
    sqlglot_dialect = ""
    batch_bytes = 8_000_000
    """About how much data is sent at once."""
    with_own_ids = ""
    """What lets an INSERT fill a column whose values the table would generate."""

    def __init__(self, engine: sa.Engine) -> None:
        self.engine, self.where = engine, without_password(str(engine.url))
        self.users = 0
        self._is_idle = False
        with self.errors():
            self.connection = engine.connect()

    @property
    def title(self) -> str:
        return self.engine.dialect.name

    @property
    def identity(self) -> tuple[object, ...]:
        """The same for all connections to one database at one time, however their URLs spell it."""
        url = self.engine.url
        return url.get_backend_name(), (url.host or "").casefold(), url.port, url.database, str(url.query)

    def quoted(self, *names: str) -> str:
        # SQLAlchemy doubles a % for the driver, which `execute` does not need.
        preparer = self.engine.dialect.identifier_preparer
        first, last = preparer.initial_quote, preparer.final_quote
        return ", ".join(f"{first}{name.replace(last, last * 2)}{last}" for name in names)

    def relation(self, place: Place) -> str:
        return ".".join(self.quoted(part) for part in (place.schema, place.name) if part)

    def bound(self, sql: str, variables: Mapping[str, object]) -> str:
        return bound(sql, variables, self.sqlglot_dialect, lambda value: f"({self.constant(value)})")

    def constant(self, value: object) -> str:
        dialect = self.engine.dialect
        text = str(sa.literal(value).compile(dialect=dialect, compile_kwargs={"literal_binds": True}))
        return text.replace("%%", "%") if dialect.paramstyle in ("format", "pyformat") else text

    def errors(self) -> AbstractContextManager[None]:
        return database_errors(self.engine)

    def execute(self, sql: str, stream: bool = False) -> sa.CursorResult[Any]:
        """The SQL goes as it is: no % or : in it is a parameter."""
        options = {"no_parameters": True, "stream_results": stream}
        return self.connection.exec_driver_sql(sql, execution_options=options)

    def check_query(self, result: sa.CursorResult[Any]) -> None:
        """Raise if the columns of a user's own query cannot be read."""
        if not result.returns_rows:
            raise WorkbenchError(f"The query on {self.where} gives no rows. Write one SELECT.")
        require_distinct(list(result.keys()), f"The query on {self.where}")

    def fetch(self, result: sa.CursorResult[Any], size: int) -> Sequence[Sequence[Any]]:
        return result.fetchmany(size)

    def end_snapshot(self) -> None:
        """Hold no snapshot between reads. A preview may stay open for hours, and would block a TRUNCATE."""
        self.connection.rollback()
        self._is_idle = True

    @contextmanager
    def in_snapshot(self) -> Iterator[None]:
        """Gives a preview's idle connection a snapshot for the time of one read."""
        with self.errors():
            is_idle, self._is_idle = self._is_idle, False
            try:
                if is_idle:
                    self.begin_reading()
                yield
            finally:
                if is_idle:
                    self.end_snapshot()

    @contextmanager
    def attempt(self) -> Iterator[sa.NestedTransaction]:
        """What fails in here is undone, and the transaction goes on."""
        with self.in_snapshot(), self.connection.begin_nested() as savepoint:
            yield savepoint

    def release(self) -> None:
        """The last user disconnects, which rolls back without waiting for a server that may have gone."""
        self.users -= 1
        if self.users <= 0:
            self.connection.invalidate()
            self.connection.close()
            self.engine.dispose()

    def begin_reading(self) -> None:
        """Nothing is ever committed on a connection that reads."""

    def begin_writing(self) -> None:
        """Called again after each rollback."""

    def declared(self, place: Place) -> list[Declared]:
        with warnings.catch_warnings(action="ignore", category=sa.exc.SAWarning):
            found = sa.inspect(self.connection).get_columns(place.name, place.schema)
        return [self.declared_as(each["name"], each["type"]) for each in found]

    def declared_as(self, name: str, kind: sa.types.TypeEngine[Any]) -> Declared:
        return declared_as(name, kind)

    def declared_in_query(self, sql: str) -> Sequence[Declared] | None:
        """None where only the values can tell."""
        return None

    def made_as(self, session: Session, relation: str, column: Column) -> sa.types.TypeEngine[Any]:
        return made_as(column)

    def incoming(self, column: sa.Column[Any], declared: Declared) -> sa.ColumnElement[Any]:
        """What to select for a column's exact values."""
        return column

    def latest(self, select: sa.Select[Any]) -> sa.Select[Any]:
        """The query, made to see the rows that a commit would leave."""
        return select

    def mixes_types(self, place: Place, name: str, where: str) -> bool:
        """Whether other rows hold, in another type, a value that those rows have in that column."""
        return False

    def outgoing(self, column: Column) -> str:
        """The DuckDB value that the driver is given."""
        name = identifier(column.name)
        match column.kind:
            case "instant" | "timestamp":
                return f"{name}::timestamp"
            case "integer" if "HUGE" in column.type or column.type == "BIGNUM":
                return f"{name}::decimal(38, 0)"
            case "float":
                return as_double(name, column)
            case "text" | "other":
                return canonical_text(name, column)
        return name

    def check_target(self, place: Place) -> None:
        """Raise if a load into this table could not be undone."""

    def check_name(self, name: str) -> None:
        """Raise if the database would cut the name of a table or a column short."""

    def check_row_size(self, size: int, place: Place) -> None:
        """Raise if a row of so many bytes cannot be sent."""

    def lock(self, place: Place) -> None:
        """Keep other writers out of the table, where a DELETE or an UPDATE would not do so itself."""

    def count(self, place: Place, where: str = "") -> int:
        select = sa.select(sa.func.count()).select_from(place.table())
        if where:
            select = self.latest(select.where(sa.literal_column(where)))
        return int(self.connection.execute(select).scalar_one())

    def rows_before(self, place: Place, given: Collection[str]) -> int:
        """What `newer_rows` will need to know of the table as it is before an append of those columns."""
        return self.count(place)

    def newer_rows(self, place: Place, given: Collection[str], rows_before: int, receipt: str) -> str:
        """A condition for the rows that are no older than that append. Empty if they cannot be told."""
        return ""

    def note_new_rows(self, place: Place, given: Collection[str], name: str) -> str:
        """A condition for the rows inserted from now on, or empty. `name` is free for a temporary table."""
        return ""

    def temporary(self, name: str, like: Place, columns: Sequence[str], key: Sequence[str]) -> Place:
        """An empty table with some of another's columns, for a join on `key`."""
        raise WorkbenchError(
            f'mode="upsert" works in PostgreSQL, MariaDB, MySQL, SQLite and DuckDB, not in {self.title}. '
            'Use mode="replace" with where=.'
        )

    def joined_update(self, table: str, given: str, same: str, columns: Sequence[str]) -> str:
        changes = ", ".join(f"{name} = given.{name}" for name in columns)
        return f"update {table} as stored set {changes} from {given} as given where {same}"

    def made_as_key(self, usual: sa.types.TypeEngine[Any]) -> sa.types.TypeEngine[Any]:
        return usual

    def has_triggers(self, place: Place, updates: bool) -> bool:
        """A load might set one off. True too where that cannot be told."""
        return True

    def primary_key(self, place: Place) -> list[Declared]:
        names = sa.inspect(self.connection).get_pk_constraint(place.name, place.schema)["constrained_columns"]
        key = [each for each in self.declared(place) if each.name in names]
        return key if len(key) == len(names) else []

    def dependants(self, place: Place) -> list[str]:
        """The other tables whose rows a DELETE here would remove or change."""
        keys = sa.inspect(self.connection).get_multi_foreign_keys(schema=place.schema)
        return [
            table
            for (_, table), found in keys.items()
            for key in found
            if key["referred_table"] == place.name != table
            and key.get("options", {}).get("ondelete", "").upper() in CASCADES
        ]

    def refuses_row(self, error: BaseException) -> bool:
        """Is the fault in a row, and not in the table, the grants or the connection?"""
        cause = getattr(error, "orig", error)
        state = getattr(cause, "sqlstate", None) or ""
        driver = self.engine.dialect.loaded_dbapi
        return isinstance(cause, (driver.IntegrityError, driver.DataError)) or state[:2] in _BAD_ROW_STATES
