"""PostgreSQL through psycopg."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, cast

import sqlalchemy as sa

from workbench.connectors.databases.catalogue import Place
from workbench.connectors.databases.column_types import INSTANT, Declared, made_as, require_distinct
from workbench.connectors.databases.database import Database
from workbench.connectors.databases.decimals import ANY_DECIMAL, decimal_type
from workbench.engine.quoting import identifier
from workbench.engine.session import Session
from workbench.engine.types import Column
from workbench.errors import WorkbenchError

if TYPE_CHECKING:
    import psycopg

_TYPES = {
    "bool": "BOOLEAN",
    "int2": "SMALLINT",
    "int4": "INTEGER",
    "int8": "BIGINT",
    "float4": "FLOAT",
    "float8": "DOUBLE",
    "money": ANY_DECIMAL,
    "date": "DATE",
    "time": "TIME",
    "timestamp": "TIMESTAMP",
    "timestamptz": INSTANT,
    "bytea": "BLOB",
}
# Each is set for the transaction alone, which suits a pooler too. They fix how values are written as text.
_SETTINGS = (
    "set local datestyle = 'ISO'; set local intervalstyle = 'postgres'; set local extra_float_digits = 3; "
    "set local standard_conforming_strings = on; set local synchronize_seqscans = off"
)
# By default, a query of a lower cost is compiled but not optimized, which only slows it.
_LESS_COMPILING = "set local jit_above_cost = 500000"
# A table, with its partitions and child tables.
_FAMILY = (
    "with recursive family as (select cast(to_regclass(:name) as oid) as member "
    "union select inhrelid from pg_inherits join family on inhparent = member)"
)
_LONGEST_NAME = 63
_ON_INSERT, _ON_DELETE, _ON_UPDATE = 4, 8, 16
_OLDEST_THAT_COMPUTES = 14


class Postgres(Database):
    title = "PostgreSQL"
    undoes_ddl = True
    matches_patterns = True
    sqlglot_dialect = "postgres"
    with_own_ids = "overriding system value"

    @property
    def identity(self) -> tuple[object, ...]:
        started = "extract(epoch from pg_postmaster_start_time())"
        return tuple(self.execute(f"select {started}, current_database()").one())

    def constant(self, value: object) -> str:
        from psycopg.sql import Literal

        return Literal(value).as_string(self.driver)

    @property
    def driver(self) -> psycopg.Connection[Any]:
        return cast("psycopg.Connection[Any]", self.connection.connection.driver_connection)

    @property
    def computes(self) -> bool:
        """In another encoding, text would not sort as it does everywhere else."""
        info = self.driver.info
        recent = info.server_version >= _OLDEST_THAT_COMPUTES * 10_000
        return recent and info.parameter_status("server_encoding") == "UTF8"

    @property
    def _settings(self) -> str:
        return f"{_SETTINGS}; {_LESS_COMPILING}" if self.computes else _SETTINGS

    def begin_reading(self) -> None:
        self.execute(f"set transaction isolation level repeatable read, read only; {self._settings}")
        self.execute("select 1")  # The first query takes the snapshot.

    def begin_writing(self) -> None:
        """A deferred constraint would refuse a row only at the commit, too late for the overflow file."""
        self.execute(f"{self._settings}; set constraints all immediate")

    def declared(self, place: Place) -> list[Declared]:
        return self.declared_in_query(f"select * from {relation_of(place)}")

    def declared_in_query(self, sql: str) -> list[Declared]:
        with self.driver.execute(f"select * from ({sql}\n) as rows limit 0".encode()) as cursor:
            described = cursor.description or []
        require_distinct([each.name for each in described], f"The source in {self.where}")
        declared = []
        for each in described:
            # An array is looked up as its element, under another number.
            known = self.driver.adapters.types.get(each.type_code)
            name = known.name if known and known.oid == each.type_code else ""
            ours = decimal_type(each.precision, each.scale) if name == "numeric" else _TYPES.get(name)
            declared.append(Declared(each.name, ours or "VARCHAR"))
        return declared

    def made_as(self, session: Session, relation: str, column: Column) -> sa.types.TypeEngine[Any]:
        """A NUMERIC with no scale never rounds a later load."""
        return sa.Numeric() if column.kind == "decimal" else made_as(column)

    def check_name(self, name: str) -> None:
        if len(name.encode()) > _LONGEST_NAME:
            raise WorkbenchError(
                f"{name} has {len(name.encode())} bytes, and PostgreSQL cuts a name to {_LONGEST_NAME}: "
                f"{name.encode()[:_LONGEST_NAME].decode(errors='ignore')}. Use that name, or a shorter one."
            )

    def lock(self, place: Place) -> None:
        """Other writers' rows would survive a DELETE, or double a key. Readers are not blocked."""
        self.execute(f"lock table {relation_of(place)} in share row exclusive mode")

    def rows_before(self, place: Place, given: Collection[str]) -> int:
        """Each row names the transaction that wrote it, so a large table need not be counted."""
        return 0

    def newer_rows(self, place: Place, given: Collection[str], rows_before: int, receipt: str) -> str:
        return f"age(xmin) between 0 and age('{int(receipt) % 2**32}'::xid)" if receipt.isdecimal() else ""

    def temporary(self, name: str, like: Place, columns: Sequence[str], key: Sequence[str]) -> Place:
        self.execute(
            f"create temp table {name} on commit drop "
            f"as select {self.quoted(*columns)} from {relation_of(like)} with no data"
        )
        return Place(name, "pg_temp")

    def has_triggers(self, place: Place, updates: bool) -> bool:
        events = _ON_INSERT | _ON_DELETE | (_ON_UPDATE if updates else 0)
        found = sa.text(
            f"{_FAMILY} select count(*) from pg_trigger "
            f"where tgrelid in (table family) and not tgisinternal and tgtype & {events} <> 0"
        )
        return bool(self.connection.scalar(found, {"name": relation_of(place)}))

    def dependants(self, place: Place) -> list[str]:
        """A DELETE also empties the table's partitions and heirs, to which other keys may refer."""
        found = sa.text(
            f"{_FAMILY} select distinct conrelid::regclass::text from pg_constraint "
            "where confrelid in (table family) and conrelid not in (table family) "
            "and confdeltype in ('c', 'n', 'd')"
        )
        return list(self.connection.scalars(found, {"name": relation_of(place)}))


def relation_of(place: Place) -> str:
    return ".".join(identifier(part) for part in (place.schema, place.name) if part)
