"""MariaDB and MySQL."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, timezone
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import mysql

from workbench.connectors.databases.catalogue import Place
from workbench.connectors.databases.column_types import INSTANT, Declared, made_as
from workbench.connectors.databases.database import CASCADES, Database
from workbench.engine.session import Session
from workbench.engine.types import Column, Kind
from workbench.errors import WorkbenchError

# The plain types drop fractions of a second, and text past 64 kB.
_MADE_AS: dict[Kind, sa.types.TypeEngine[Any]] = {
    "time": mysql.TIME(fsp=6),
    "timestamp": mysql.DATETIME(fsp=6),
    "instant": mysql.DATETIME(fsp=6),
    "binary": mysql.LONGBLOB(),
    "text": mysql.LONGTEXT(charset="utf8mb4"),
    "other": mysql.LONGTEXT(charset="utf8mb4"),
}
_BAD_ROW_NUMBERS = (1265, 1364, 3819)
"""Truncated data, no default and MySQL's failed CHECK, which have no SQLSTATE of their own."""
_TIMESTAMP = 7
_OFFSETS = range(1, 13 * 60 + 1)
"""In minutes; the server takes no larger one."""
_KEY_CHARACTERS = 255
_FLOAT, _NO_SCALE = 4, 31
"""How the protocol describes a column that is declared FLOAT."""


class MySql(Database):
    matches_patterns = True
    sqlglot_dialect = "mysql"

    def __init__(self, engine: sa.Engine) -> None:
        """The server's defaults might cut a query short, or make tables that cannot roll back."""
        super().__init__(engine)
        self._zone = UTC
        with self.errors():
            self._ahead = int(
                self.execute("select timestampdiff(minute, utc_timestamp(), now())").scalar_one()
            )
            self.execute(
                f"set time_zone = '+00:00', sql_select_limit = {2**64 - 1}, default_storage_engine = InnoDB, "
                f"default_tmp_storage_engine = InnoDB, group_concat_max_len = {2**30}"
            )
            self.execute("set session transaction isolation level repeatable read")
            self._packet = int(self.execute("select @@max_allowed_packet").scalar_one())
        # Quoting may double a value's bytes.
        self.batch_bytes = min(self.batch_bytes, self._packet // 5)

    @property
    def identity(self) -> tuple[object, ...]:
        return tuple(self.execute("select @@hostname, @@port, @@datadir").one())

    def constant(self, value: object) -> str:
        """The driver knows whether the server takes a backslash for an escape."""
        if isinstance(value, datetime) and value.tzinfo:
            value = value.astimezone(self._zone).replace(tzinfo=None)
        cursor: Any = self.connection.connection.cursor()
        return str(cursor.mogrify("%s", (value,)))

    @property
    def title(self) -> str:
        return "MariaDB" if getattr(self.engine.dialect, "is_mariadb", False) else "MySQL"

    def begin_reading(self) -> None:
        self._use_local_clock()
        self.execute("set session transaction read only")
        self.execute("start transaction with consistent snapshot")

    def _use_local_clock(self) -> None:
        """So that curdate() is the server's. At a fixed offset, each TIMESTAMP is still one instant."""
        decoders = getattr(self.connection.connection.driver_connection, "decoders", None)
        if decoders is None or self._zone != UTC or abs(self._ahead) not in _OFFSETS:
            return
        ahead, decode = timedelta(minutes=self._ahead), decoders[_TIMESTAMP]
        self._zone = timezone(ahead)
        self.execute(f"set time_zone = '{str(self._zone).removeprefix('UTC')}'")

        def in_utc(text: str) -> object:
            moment = decode(text)
            return moment - ahead if isinstance(moment, datetime) else moment

        decoders[_TIMESTAMP] = in_utc

    def begin_writing(self) -> None:
        """Else a value that does not fit is cut short with only a warning, and an id of 0 is replaced."""
        modes = "STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO"
        self.execute(f"set sql_mode = concat_ws(',', nullif(@@sql_mode, ''), '{modes}')")

    def check_query(self, result: sa.CursorResult[Any]) -> None:
        super().check_query(result)
        for name, kind, _, _, _, scale, _ in result.cursor.description:
            if kind == _FLOAT and (scale or 0) >= _NO_SCALE:
                raise WorkbenchError(
                    f"{name} is a FLOAT, of which {self.title} gives a query only six digits. "
                    f"Select cast({name} as double), or read the table or a view with wb.Table."
                )

    def incoming(self, column: sa.Column[Any], declared: Declared) -> sa.ColumnElement[Any]:
        """A FLOAT is sent with only six digits, but a sum with all of them."""
        return column.op("+")(sa.literal_column("0e0")) if declared.type == "FLOAT" else column

    def latest(self, select: sa.Select[Any]) -> sa.Select[Any]:
        """The transaction's snapshot still holds the rows that others have deleted since."""
        return select.with_for_update()

    def declared_as(self, name: str, kind: sa.types.TypeEngine[Any]) -> Declared:
        name = name.replace("``", "`")  # SQLAlchemy leaves it as SHOW CREATE TABLE quotes it.
        if isinstance(kind, mysql.TINYINT) and kind.display_width == 1:
            return Declared(name, "BOOLEAN")
        if isinstance(kind, mysql.FLOAT) and kind.scale is None:
            return Declared(name, "FLOAT")
        return Declared(name, INSTANT) if isinstance(kind, sa.TIMESTAMP) else super().declared_as(name, kind)

    def made_as(self, session: Session, relation: str, column: Column) -> sa.types.TypeEngine[Any]:
        return _MADE_AS.get(column.kind) or made_as(column)

    def check_target(self, place: Place) -> None:
        lasting = sa.text(
            "select engine from information_schema.tables join information_schema.engines using (engine) "
            "where table_schema = coalesce(:schema, database()) and table_name = :name "
            "and transactions <> 'YES'"
        )
        if engine := self.connection.scalar(lasting, {"schema": place.schema, "name": place.name}):
            raise WorkbenchError(
                f"{place} is a {engine} table, where a failed load cannot be undone. Change it to InnoDB."
            )

    def check_row_size(self, size: int, place: Place) -> None:
        if size > self._packet:
            raise WorkbenchError(
                f"A row for {place} has about {size:,} bytes, and the server takes {self._packet:,} at once. "
                "Raise its max_allowed_packet."
            )

    def temporary(self, name: str, like: Place, columns: Sequence[str], key: Sequence[str]) -> Place:
        """Without an index, a join would compare every row with every other."""
        types = {row.Field: str(row.Type) for row in self.execute(f"show columns from {self.relation(like)}")}
        parts = (self.quoted(each) + _indexed_length(types[each], len(key)) for each in key)
        self.execute(
            f"create temporary table {name} (index ({', '.join(parts)})) "
            f"select {self.quoted(*columns)} from {self.relation(like)} limit 0"
        )
        return Place(name)

    def joined_update(self, table: str, given: str, same: str, columns: Sequence[str]) -> str:
        changes = ", ".join(f"stored.{name} = given.{name}" for name in columns)
        return f"update {table} as stored join {given} as given on {same} set {changes}"

    def made_as_key(self, usual: sa.types.TypeEngine[Any]) -> sa.types.TypeEngine[Any]:
        """A long text cannot be a key, and the usual collation would take a for A."""
        if isinstance(usual, mysql.LONGTEXT):
            exact = "utf8mb4_nopad_bin" if self.title == "MariaDB" else "utf8mb4_0900_bin"
            return mysql.VARCHAR(_KEY_CHARACTERS, charset="utf8mb4", collation=exact)
        return mysql.VARBINARY(_KEY_CHARACTERS) if isinstance(usual, mysql.LONGBLOB) else usual

    def has_triggers(self, place: Place, updates: bool) -> bool:
        """MySQL shows them only to a login that may make them."""
        found = sa.text(
            "select count(*) from information_schema.triggers "
            "where event_object_schema = coalesce(:schema, database()) and event_object_table = :name "
            + ("" if updates else "and event_manipulation <> 'UPDATE'")
        )
        return self.title == "MySQL" or bool(
            self.connection.scalar(found, {"schema": place.schema, "name": place.name})
        )

    def dependants(self, place: Place) -> list[str]:
        """They may be in another of the server's databases."""
        found = sa.text(
            "select distinct concat_ws('.', nullif(constraint_schema, database()), table_name) "
            "from information_schema.referential_constraints "
            "where unique_constraint_schema = coalesce(:schema, database()) "
            f"and referenced_table_name = :name and delete_rule in {CASCADES} "
            "and (constraint_schema, table_name) <> (unique_constraint_schema, referenced_table_name)"
        )
        return list(self.connection.scalars(found, {"schema": place.schema, "name": place.name}))

    def refuses_row(self, error: BaseException) -> bool:
        first = next(iter(getattr(error, "orig", error).args), None)
        not_finite = "can not be used with MySQL" in str(first)
        return super().refuses_row(error) or first in _BAD_ROW_NUMBERS or not_finite


def _indexed_length(spelling: str, columns: int) -> str:
    """How much of a long column goes into an index, which holds about 700 characters in all."""
    most, sized = 700 // columns, re.match(r"(?:var)?(?:char|binary)\((\d+)", spelling)
    is_long = int(sized[1]) > most if sized else re.match(r"\w*(text|blob)", spelling)
    return f"({min(most, 60)})" if is_long else ""
